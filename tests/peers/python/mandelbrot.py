"""counters-demo-vm/programs/mandelbrot.lox, in Python."""


def escape_time(re, im, limit):
    x = y = 0.0
    for step in range(limit):
        xx = x * x
        yy = y * y
        if xx + yy > 4.0:
            return step
        y = 2.0 * x * y + im
        x = xx - yy + re
    return limit


def survey(size, limit):
    inside = steps = 0
    for row in range(size):
        for column in range(size):
            time = escape_time(3 * column / size - 2, 3 * row / size - 1.5, limit)
            if time == limit:
                inside += 1
            steps += time
    print(inside)
    print(steps)
    print(9 * inside / (size * size))


survey(850, 300)
