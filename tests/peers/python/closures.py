"""counters-demo-vm/programs/closures.lox, in Python."""


def count_up(start, stop):
    def pull():
        nonlocal start
        if start >= stop:
            return None
        start += 1
        return start - 1

    return pull


def mapped(stream, transform):
    def pull():
        item = stream()
        if item is None:
            return None
        return transform(item)

    return pull


def filtered(stream, accept):
    def pull():
        item = stream()
        while item is not None and not accept(item):
            item = stream()
        return item

    return pull


def each(stream, visit):
    while (item := stream()) is not None:
        visit(item)


def lattice_points(radius):
    count = 0

    def tally(_distance):
        nonlocal count
        count += 1

    def is_inside(distance):
        return distance <= radius * radius

    def scan_column(x):
        def squared_distance(y):
            return x * x + y * y

        each(filtered(mapped(count_up(1, radius + 1), squared_distance), is_inside), tally)

    each(count_up(0, radius), scan_column)
    return count


RADIUS = 2600
points = lattice_points(RADIUS)
print(points)
print((4 * points + 1) / (RADIUS * RADIUS))
