"""The chase, the core and homomorphisms, straight from their definitions.

A fact is a tuple of a table's name and its cells. A cell is a constant, None for a null, or an Unknown.
An atom of a dependency is the same, with Variables for the unknowns.
"""

import itertools
from dataclasses import dataclass


class Unknown(str):
    """Spelled `_:n1`, which no constant is."""


class Variable(str):
    """Spelled `?x`, which no constant is."""


@dataclass(frozen=True)
class Dependency:
    left: tuple
    right: tuple = ()
    equations: tuple = ()
    ascending: tuple = ()  # a filter: two variables, of which the first must be less
    successors: tuple = ()  # computed values: pairs of a new variable and the one that it is one more than


class Conflict(Exception):
    """Two constants are equated."""


class TooLarge(Exception):
    pass


class NullEquated(Exception):
    """A null never joins, so the result would depend on whether an unknown became one before or after a join."""


def variables(atoms):
    return [cell for atom in atoms for cell in atom[1:] if isinstance(cell, Variable)]


def extended(binding, atom, fact, kind):
    """The binding that makes `atom` into `fact`, if there is one. Cells of type `kind` may be bound."""
    if atom[0] != fact[0]:
        return None
    binding = dict(binding)
    for cell, value in zip(atom, fact, strict=True):
        if (binding.setdefault(cell, value) if isinstance(cell, kind) else cell) != value:
            return None
    return binding


def embeddings(atoms, facts, binding, kind):
    if not atoms:
        yield binding
        return
    options = [[more for fact in facts if (more := extended(binding, atom, fact, kind)) is not None] for atom in atoms]
    tightest = min(range(len(atoms)), key=lambda index: len(options[index]))
    for more in options[tightest]:
        yield from embeddings(atoms[:tightest] + atoms[tightest + 1 :], facts, more, kind)


def joins_no_null(atoms, binding, kind, given=()):
    cells = [cell for atom in atoms for cell in atom[1:] if isinstance(cell, kind) and cell not in given]
    return all(binding[cell] is not None or cells.count(cell) == 1 for cell in cells)


def matches(dependency, facts):
    for binding in embeddings(dependency.left, facts, {}, Variable):
        bounds = [binding[name] for name in dependency.ascending]
        if joins_no_null(dependency.left, binding, Variable) and None not in bounds and bounds == sorted(set(bounds)):
            computed = {new: None if binding[old] is None else binding[old] + 1 for new, old in dependency.successors}
            yield binding | computed


def has_witness(dependency, binding, facts):
    witnesses = embeddings(dependency.right, facts, binding, Variable)
    return any(joins_no_null(dependency.right, witness, Variable, binding) for witness in witnesses)


def sharing_a_key(keys, facts):
    for one, other in itertools.combinations(facts, 2):
        key = keys.get(one[0], ())
        if key and one[0] == other[0] and all(one[1 + at] is not None and one[1 + at] == other[1 + at] for at in key):
            yield one, other


def unequal_pairs(dependencies, keys, facts):
    """The different cells that keys and equations say are the same."""
    for one, other in sharing_a_key(keys, facts):
        yield from ((ours, theirs) for ours, theirs in zip(one, other, strict=True) if ours != theirs)
    for dependency in dependencies:
        for binding in matches(dependency, facts) if dependency.equations else ():
            pairs = substituted(dependency.equations, binding)
            yield from ((ours, theirs) for ours, theirs in pairs if ours != theirs)


def substituted(atoms, binding):
    return list(dict.fromkeys(tuple(binding.get(cell, cell) for cell in atom) for atom in atoms))


def chase(dependencies, keys, sources, most_facts):
    """A universal solution, by the restricted chase."""
    facts, fresh = [], (Unknown(f"_:n{number}") for number in itertools.count())
    while True:
        before = list(facts)
        for dependency in dependencies:
            for binding in list(matches(dependency, sources + facts)):
                if not has_witness(dependency, binding, facts):
                    unknowns = {name: next(fresh) for name in variables(dependency.right)}
                    facts += [fact for fact in substituted(dependency.right, unknowns | binding) if fact not in facts]
                if len(facts) > most_facts:
                    raise TooLarge
        while pair := next(unequal_pairs(dependencies, keys, sources + facts), None):
            if None in pair:
                raise NullEquated
            old, new = pair if isinstance(pair[0], Unknown) else reversed(pair)
            if not isinstance(old, Unknown):
                raise Conflict
            facts = substituted(facts, {old: new})
        if facts == before:
            return facts


def blocks(facts):
    """The groups of facts that unknowns tie together."""
    groups = []
    for fact in facts:
        unknowns = {cell for cell in fact if isinstance(cell, Unknown)}
        tied = [group for group in groups if any(unknowns.intersection(other) for other in group)]
        groups = [group for group in groups if group not in tied] + [[fact, *itertools.chain(*tied)]]
    return groups


def homomorphisms(facts, into):
    return embeddings(facts, into, {}, Unknown)


def embeds(facts, into):
    return all(next(homomorphisms(block, into), None) is not None for block in blocks(facts))


def core(facts):
    for fact in list(facts):
        rest = [other for other in facts if other != fact]
        if embeds(next(block for block in blocks(facts) if fact in block), rest):
            facts = rest
    return facts


def covers(facts, rows):
    """Whether some homomorphism reaches every one of the rows."""
    reached = {frozenset()}
    for block in blocks(facts):
        images = {frozenset(substituted(block, binding)) for binding in homomorphisms(block, rows)}
        reached = {some | image for some in reached for image in images}
    return frozenset(rows) in reached


def satisfies(dependencies, keys, sources, rows):
    """Whether real rows are a solution. They are a bag, so even equal rows must not share a key."""
    witnessed = all(has_witness(one, binding, rows) for one in dependencies for binding in matches(one, sources + rows))
    return witnessed and not any(unequal_pairs(dependencies, {}, sources + rows)) and not any(sharing_a_key(keys, rows))


def weakly_acyclic(dependencies):
    def places(atoms, name):
        return {(atom[0], at) for atom in atoms for at, cell in enumerate(atom) if cell == name}

    edges, making = set(), set()
    for one in dependencies:
        known = set(variables(one.left))
        made = {place for name in set(variables(one.right)) - known for place in places(one.right, name)}
        for name in known & set(variables(one.right)):
            edges |= set(itertools.product(places(one.left, name), places(one.right, name) | made))
            making |= set(itertools.product(places(one.left, name), made))
    while longer := {(start, end) for start, middle in edges for via, end in edges if via == middle} - edges:
        edges |= longer
    return not any((end, start) in edges for start, end in making)
