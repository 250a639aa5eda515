"""Makes a small dataset and SPARQL queries over it from a seed."""

import random

NODES = [f"<urn:{name}>" for name in "abcde"]
LITERALS = ["1", "2", "3", '"x"']
PREDICATES = [f"<urn:{name}>" for name in "pqr"]
GRAPHS = ["<urn:g>", "<urn:h>"]
VARIABLES = ["?a", "?b", "?c", "?d"]


class Maker(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.names = 0

    def fresh(self):
        self.names += 1
        return f"?v{self.names}"

    def chance(self, share):
        return self.random() < share

    def some(self, make, least, most):
        return [make() for _ in range(self.randint(least, most))]

    def trig(self, named):
        """Every graph has every node, since engines differ on a path of no steps from a term that the graph lacks."""

        def triple():
            return f"{self.choice(NODES)} {self.choice(PREDICATES)} {self.choice(NODES * 2 + LITERALS)} ."

        def graph(name):
            cover = [f"{self.choice(NODES)} {self.choice(PREDICATES)} {node} ." for node in NODES + LITERALS]
            return f"{name} {{ {' '.join(cover + self.some(triple, 2, 12))} }}\n"

        return "".join(map(graph, ["", *GRAPHS] if named else [""]))

    def variable(self):
        return self.choice(VARIABLES)

    def term(self):
        return self.choice(NODES + LITERALS)

    def path(self, depth):
        if depth == 0:
            return self.choice(PREDICATES)
        first, second = self.path(depth - 1), self.path(self.randrange(depth))
        steps = "|".join(self.choice(["", "^"]) + step for step in self.sample(PREDICATES, self.randint(1, 2)))
        forms = [
            f"^{first}",
            f"{first}/{second}",
            f"{first}*",
            f"{first}+",
            f"{first}?",
            f"{first}|{second}",
            f"!({steps})",
        ]
        return f"({self.choice(forms)})"

    def triple(self):
        subject = self.choice(NODES) if self.chance(0.1) else self.variable()
        target = self.term() if self.chance(0.1) else "[]" if self.chance(0.05) else self.variable()
        verb = self.path(self.randint(1, 2)) if self.chance(0.25) else "?p" if self.chance(0.1) else self.path(0)
        if "|" not in verb and "!" not in verb:
            return f"{subject} {verb} {target} ."
        # Where two alternatives or predicates match a pair, pyoxigraph may give it only once.
        if self.chance(0.5):
            return f"{subject} {verb}{self.choice('*+?')} {target} ."
        return f"{{ SELECT DISTINCT * {{ {subject} {verb} {target} }} }}"

    def value(self, depth):
        return self.choice(
            [
                self.variable,
                self.term,
                lambda: f"({self.variable()} + 1)",
                lambda: f"COALESCE({self.variable()}, {self.variable()})",
                lambda: f"IF({self.condition(depth)}, {self.variable()}, {self.term()})",
            ]
        )()

    def condition(self, depth):
        forms = [
            lambda: f"{self.choice(['', '!'])}BOUND({self.variable()})",
            lambda: (
                f"({self.variable()} {self.choice(['=', '!=', '!='])} {self.choice([self.variable(), self.term()])})"
            ),
            lambda: f"(STR({self.variable()}) < STR({self.variable()}))",
            lambda: f"isIRI({self.variable()})",
        ]
        if depth > 0:
            forms += [lambda: f"({self.condition(depth - 1)} {self.choice(['||', '&&'])} {self.condition(depth)})"]
            forms += [lambda: f"{self.choice(['', 'NOT '])}EXISTS {self.group(depth - 1)}"] * 3
        return self.choice(forms)()

    def values(self):
        variables = self.sample(VARIABLES, self.randint(1, 2))

        def row():
            return f"({' '.join('UNDEF' if self.chance(0.25) else self.term() for _ in variables)})"

        return f"VALUES ({' '.join(variables)}) {{ {' '.join(self.some(row, 1, 4))} }}"

    def element(self, depth):
        forms = [
            self.triple,
            self.triple,
            self.values,
            lambda: f"FILTER({self.condition(depth)})",
            lambda: (
                f"BIND({self.value(depth)} AS {(name := self.fresh())})"
                + self.choice(["", f" {self.variable()} {self.path(0)} {name} ."])
            ),
        ]
        if depth > 0:
            inner = depth - 1
            forms += [
                lambda: f"FILTER({self.condition(depth)})",
                lambda: f"OPTIONAL {self.group(inner)}",
                lambda: f"OPTIONAL {self.group(inner)}",
                lambda: f"MINUS {self.group(inner)}",
                lambda: self.group(inner),
                lambda: f"GRAPH <urn:none> {{ {self.triple()} }}",
                lambda: f"{self.group(inner)} UNION {self.group(inner)}",
                lambda: f"GRAPH {self.choice(['?g', '?g', *GRAPHS])} {self.group(inner, anchored=True)}",
                lambda: f"{{ {self.select(inner)} }}",
            ]
        return self.choice(forms)()

    def group(self, depth, anchored=False):
        """pyoxigraph binds the name of a graph only through a triple pattern, so GRAPH asks to be `anchored`."""
        first = [self.triple()] if anchored or self.chance(0.85) else []
        return f"{{ {' '.join(first + self.some(lambda: self.element(depth), 0, 2))} }}"

    def aggregate(self):
        variable = self.variable()
        number = f"COALESCE({variable} + 0, 0)"
        return self.choice(
            [
                "COUNT(*)",
                f"COUNT({variable})",
                f"COUNT(DISTINCT {variable})",
                f"SUM({number})",
                f"SUM(DISTINCT {number})",
                f"MIN({number})",
                f"MAX({number})",
            ]
        )

    def select(self, depth):
        """With a slice, the order is total."""
        pattern = self.group(depth)
        if self.chance(0.3):
            keys = self.sample(VARIABLES, self.randint(0, 2))
            names = [*keys, self.fresh()]
            outputs = [*keys, f"({self.aggregate()} AS {names[-1]})"]
            pattern += f" GROUP BY {' '.join(keys)}" if keys else ""
            pattern += f" HAVING ({self.aggregate()} > 1)" if self.chance(0.3) else ""
        else:
            names = outputs = self.sample(VARIABLES, self.randint(1, 4))
        if self.chance(0.25):
            # Engines may order a number and a string either way, so the texts are compared.
            order = [f"{self.choice(['ASC', 'DESC'])}(STR({name}))" for name in names]
            pattern += f" ORDER BY {' '.join(order)} LIMIT {self.randint(0, 6)} OFFSET {self.randint(0, 2)}"
        return f"SELECT {'DISTINCT ' if self.chance(0.3) else ''}{' '.join(outputs)} WHERE {pattern}"

    def query(self):
        depth = self.randint(1, 3)
        return self.select(depth) if self.chance(0.4) else f"SELECT * WHERE {self.group(depth)}"
