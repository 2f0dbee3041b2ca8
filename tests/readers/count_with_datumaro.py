"""Takes a data set and its Datumaro format, and prints how many objects Datumaro finds in it."""

import sys

import datumaro

dataset = datumaro.Dataset.import_from(*sys.argv[1:])
print(sum(not shape.attributes.get("outside") for item in dataset for shape in item.annotations))
