"""counters-demo-vm/programs/particles.lox, in Python."""


class Axis:
    def __init__(self, position, speed):
        self.position = position
        self.speed = speed

    def accelerate(self, amount):
        self.speed += amount

    def advance(self, time):
        self.position += self.speed * time
        if self.position < 0.0:
            return self.reflect(0.0)
        if self.position > 100.0:
            return self.reflect(100.0)
        return 0

    def reflect(self, wall):
        self.position = 2.0 * wall - self.position
        self.speed = -self.speed
        return 1


class Particle:
    def __init__(self, seed, following):
        self.x = Axis(seed, 7 + seed / 3)
        self.y = Axis(100 - seed, 11 - seed / 5)
        self.next = following

    def move(self, time):
        return self.x.advance(time) + self.y.advance(time)


class Stone(Particle):
    def move(self, time):
        self.y.accelerate(-9.8 * time)
        return Particle.move(self, time)


class Balloon(Particle):
    def move(self, time):
        self.y.accelerate(2.0 * time)
        return Particle.move(self, time)


class Box:
    def __init__(self, count):
        self.first = None
        self.bounces = 0
        for seed in range(1, count, 3):
            self.first = Particle(seed, Stone(seed + 1, Balloon(seed + 2, self.first)))

    def tick(self, time):
        particle = self.first
        while particle is not None:
            self.bounces += particle.move(time)
            particle = particle.next


box = Box(90)
for _ in range(75000):
    box.tick(0.01)
print(box.bounces)
print(box.first.x.position)
