"""Takes pairs of a Datumaro format and a path, since starting is slow. Prints each data set's shapes."""

import json
import sys

import datumaro


def shapes(name, path):
    dataset = datumaro.Dataset.import_from(path, name)
    labels = dataset.categories()[datumaro.AnnotationType.label]
    return [
        {
            "item": item.id,
            "subset": item.subset,
            "type": shape.type.name,
            "label": None if shape.label is None else labels[shape.label].name,
            "points": [float(value) for value in shape.points],
            "attributes": shape.attributes,
        }
        for item in dataset
        for shape in item.annotations
    ]


print(json.dumps(list(map(shapes, sys.argv[1::2], sys.argv[2::2]))))
