"""grid.py WIDTH HEIGHT PREFIX: writes a grid as PREFIX.graph, in METIS's format, and PREFIX.xy."""
import sys

width, height, prefix = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
with open(f"{prefix}.graph", "w") as graph, open(f"{prefix}.xy", "w") as points:
    print(width * height, 2 * width * height - width - height, file=graph)
    for y in range(height):
        for x in range(width):
            near = [(x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1)]
            print(*(1 + j * width + i for i, j in near if 0 <= i < width and 0 <= j < height), file=graph)
            print(x / 2, y / 2, file=points)
