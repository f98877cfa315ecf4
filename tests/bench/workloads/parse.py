import ast
import glob
import os

paths = sorted(glob.glob(os.path.dirname(ast.__file__) + "/*.py"))[:120]
print(sum(len(ast.dump(ast.parse(open(path, "rb").read()))) for path in paths))
