import { Card, endOfIri, formatNumber, Stat, Stats, Table } from "../../ui";
import { Meter, Shares } from "./shares";
import type { GraphSummary, Multiplicity, Prefix, PropertyProfile } from "./types";

const mostListed = 200;
const mostSets = 10;

function shortened(iri: string, prefixes: Prefix[]): string {
  const [best] = prefixes.filter((prefix) => iri.startsWith(prefix.iri)).sort((a, b) => b.iri.length - a.iri.length);
  return best ? `${best.name}:${iri.slice(best.iri.length)}` : endOfIri(iri);
}

const range = ({ min, max }: Multiplicity): string =>
  min === max ? formatNumber(min) : `${formatNumber(min)} to ${formatNumber(max)}`;

const commonest = (shown: number, total: number): string | undefined =>
  total > shown ? `The ${shown} commonest of ${formatNumber(total)}` : undefined;

function kindsOfValue(property: PropertyProfile, short: (iri: string) => string): [string, number][] {
  const types = [...property.object_classes, ...property.datatypes.filter(({ name }) => !name.endsWith("#langString"))];
  const kinds: [string, number][] = [
    ...types.map(({ name, triples }): [string, number] => [short(name), triples]),
    ...property.languages.map(({ name, triples }): [string, number] => [`@${name}`, triples]),
    ["no class", property.untyped],
  ];
  return kinds.filter(([, count]) => count > 0).sort((a, b) => b[1] - a[1]);
}

function Amount({ count, most }: { count: number; most: number }) {
  return (
    <td className="number narrow">
      {formatNumber(count)} <Meter share={count / most} />
    </td>
  );
}

export function GraphProfile({ graph, prefixes }: { graph: GraphSummary; prefixes: Prefix[] }) {
  const { classes, properties, property_sets } = graph;
  const short = (iri: string): string => shortened(iri, prefixes);
  const term = (iri: string) => (
    <th scope="row" className="narrow" title={iri}>
      <div className="sources-column truncate">{short(iri)}</div>
    </th>
  );
  return (
    <div className="stack sources-padded">
      <Stats>
        <Stat label="Triples" value={formatNumber(graph.triples)} />
        <Stat label="Subjects" value={formatNumber(graph.subjects)} />
        <Stat label="Classes" value={formatNumber(classes.length)} />
        <Stat label="Properties" value={formatNumber(properties.length)} />
      </Stats>
      {classes.length > 0 && (
        <Card title="Classes" description={commonest(mostListed, classes.length)} flush>
          <Table label="Classes">
            <thead>
              <tr>
                <th>Class</th>
                <th className="number">Instances</th>
                <th>Properties that they have</th>
              </tr>
            </thead>
            <tbody>
              {classes.slice(0, mostListed).map(({ name, instances, properties }) => (
                <tr key={name}>
                  {term(name)}
                  <Amount count={instances} most={classes[0]!.instances} />
                  <td>
                    <Shares
                      items={properties.map((use) => [short(use.name), use.subjects.count])}
                      total={instances}
                      most={8}
                    />
                  </td>
                </tr>
              ))}
            </tbody>
          </Table>
        </Card>
      )}
      <Card title="Properties" description={commonest(mostListed, properties.length)} flush>
        <Table label="Properties">
          <thead>
            <tr>
              <th>Property</th>
              <th className="number">Triples</th>
              <th className="number" title="How many values a subject has, if it has any">
                Per subject
              </th>
              <th className="number" title="How many subjects share a value">
                Per value
              </th>
              <th>Values</th>
            </tr>
          </thead>
          <tbody>
            {properties.slice(0, mostListed).map((property) => (
              <tr key={property.name}>
                {term(property.name)}
                <Amount count={property.triples} most={properties[0]!.triples} />
                <td className="number narrow">{range(property.subjects)}</td>
                <td className="number narrow">{range(property.objects)}</td>
                <td>
                  <Shares items={kindsOfValue(property, short)} total={property.triples} most={4} />
                </td>
              </tr>
            ))}
          </tbody>
        </Table>
      </Card>
      <Card title="Properties that occur together" description={commonest(mostSets, graph.property_set_count)} flush>
        <Table label="Properties that occur together">
          <thead>
            <tr>
              <th className="number">Subjects</th>
              <th>Have just these</th>
            </tr>
          </thead>
          <tbody>
            {property_sets.slice(0, mostSets).map(({ properties, subjects }, place) => (
              <tr key={place}>
                <Amount count={subjects} most={property_sets[0]!.subjects} />
                <td>
                  <Shares items={properties.map((name) => [short(name), subjects])} total={subjects} most={12} />
                </td>
              </tr>
            ))}
          </tbody>
        </Table>
      </Card>
    </div>
  );
}
