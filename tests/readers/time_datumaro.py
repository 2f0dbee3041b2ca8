"""Takes a Datumaro format, a data set and a folder to write it to. Prints each step's CPU seconds."""

import json
import sys
import time

import datumaro

name, path, out = sys.argv[1:]
started = time.process_time()
dataset = datumaro.Dataset.import_from(path, name)
objects = sum(not shape.attributes.get("outside") for item in dataset for shape in item.annotations)
read = time.process_time()
dataset.export(out, {"mot_seq": "mot_seq_gt"}.get(name, name), save_media=False)
seconds = {"start": started, "read": read - started, "write": time.process_time() - read}
print(json.dumps(seconds | {"objects": objects}))
