"""counters-demo-vm/programs/trees.lox, in Python."""


class Node:
    def __init__(self, key, left, right):
        self.key = key
        self.left = left
        self.right = right


def insert(node, key):
    if node is None:
        return Node(key, None, None)
    if key < node.key:
        return Node(node.key, insert(node.left, key), node.right)
    return Node(node.key, node.left, insert(node.right, key))


def size(node):
    if node is None:
        return 0
    return size(node.left) + 1 + size(node.right)


def height(node):
    if node is None:
        return 0
    left = height(node.left)
    right = height(node.right)
    if left > right:
        return left + 1
    return right + 1


def grow(tree, key, count):
    for _ in range(count):
        key += 61803.0
        if key >= 100003.0:
            key -= 100003.0
        tree = insert(tree, key)
    return tree


first = grow(None, 0.0, 20000)
for version in range(1, 6):
    print(height(grow(first, version * 1000.25, 30000)))
print(size(first))
