import { use, useState } from "react";

import { Button, cx, formatNumber, plural } from "../../ui";
import { firstEdges, layOut, type Box } from "./layout";
import { hasValue, heatOf, nameOf, textOf } from "./places";
import type { Graph, Suspect } from "./types";
import { PrefixContext } from "./values";

const edgesAtFirst = 4;
const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
const ruler = document.createElement("canvas").getContext("2d")!;

/** SVG has no ellipsis of its own. IRIs differ at their ends, so those lose their start. */
function fitted(text: string, width: number, font: string, keepEnd = false): string {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  const letters = [...text.replace(/\s+/g, " ")];
  const cut = (count: number): string => {
    if (count === letters.length) return letters.join("");
    return keepEnd ? `…${letters.slice(-count).join("")}` : `${letters.slice(0, count).join("")}…`;
  };
  let count = Math.min(letters.length, 80);
  while (count > 1 && ruler.measureText(cut(count)).width > width) count--;
  return cut(count);
}

interface NodeProps {
  node: Suspect;
  box: Box;
  mostViolations: number;
  dimmed: boolean;
  /** Absent for the suspect itself. */
  onOpen?: () => void;
}

function Node({ node, box, mostViolations, dimmed, onOpen }: NodeProps) {
  const prefixes = use(PrefixContext);
  const name = nameOf(node, prefixes);
  const place = node.line ? `line ${node.line}` : `row ${node.row}`;
  const text = hasValue(node) ? textOf(node, prefixes) : `${node.source} ${place}`;
  const label = `${name}: ${text}, ${node.source} ${place}, ${plural(node.violations, "violation")}`;
  const caption = node.column == null ? name : `${name} · ${place}`;
  const count = compact.format(node.violations);
  const countWidth = 12 + 6.5 * count.length;
  return (
    <g
      className={cx("review-node", !onOpen && "review-node-own", dimmed && "review-dimmed")}
      transform={`translate(${box.x} ${box.y})`}
      data-heat={heatOf(node.violations, mostViolations)}
      role={onOpen ? "button" : "img"}
      aria-label={label}
      tabIndex={onOpen && 0}
      onClick={onOpen}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        onOpen?.();
      }}
    >
      <title>{label}</title>
      <rect width={box.width} height={box.height} rx={7} />
      <text className="review-node-name" x={9} y={15}>
        {fitted(caption, box.width - countWidth - 20, "10.5px", node.triple !== undefined)}
      </text>
      <text className={cx("review-node-value", hasValue(node) && node.value === null && "no-value")} x={9} y={30}>
        {fitted(text, box.width - countWidth - 20, "600 12.5px", node.triple?.object.startsWith("<"))}
      </text>
      <g className="review-node-count" transform={`translate(${box.width - countWidth - 7} 10)`}>
        <rect width={countWidth} height={18} rx={9} />
        <text x={countWidth / 2} y={13}>
          {count}
        </text>
      </g>
    </g>
  );
}

interface HypergraphProps {
  graph: Graph;
  /** All the suspect's violations, of which the graph has the first. */
  total: number;
  seriesOf: (rule: string) => number;
  mostViolations: number;
  onOpen: (node: Suspect) => void;
}

export function Hypergraph({ graph, total, seriesOf, mostViolations, onOpen }: HypergraphProps) {
  const [whole, setWhole] = useState(false);
  const [pointed, setPointed] = useState<number>();
  const edges = firstEdges(graph.edges, whole ? graph.edges.length : edgesAtFirst);
  const { width, height, boxes, lanes } = layOut({ nodes: graph.nodes, edges });
  const lit = pointed === undefined ? undefined : lanes[pointed];
  return (
    <figure className="review-graph">
      <svg viewBox={`-3 -3 ${width + 6} ${height + 6}`} role="group" aria-label="Hypergraph of the violations">
        {lanes.map((lane, number) => (
          <g
            key={number}
            className={cx("review-lane", lit && lit !== lane && "review-dimmed")}
            data-series={seriesOf(lane.rule)}
            onPointerEnter={() => setPointed(number)}
            onPointerLeave={() => setPointed(undefined)}
          >
            <title>{`A violation of ${lane.rule}`}</title>
            {lane.links.map((path) => (
              <path key={path} d={path} />
            ))}
            <rect x={lane.x} y={lane.y} width={lane.width} height={lane.height} rx={11} />
            <circle cx={lane.x} cy={lane.y + lane.height / 2} r={4} />
            {lane.links.length === lane.nodes.length && (
              <text x={lane.x + 16} y={lane.y + lane.height / 2 + 4}>
                {fitted(`Breaks ${lane.rule}`, lane.width - 28, "12px")}
              </text>
            )}
          </g>
        ))}
        {[...boxes].map(([at, box]) => (
          <Node
            key={at}
            node={graph.nodes[at]!}
            box={box}
            mostViolations={mostViolations}
            dimmed={lit !== undefined && !lit.nodes.includes(at)}
            onOpen={at === 0 ? undefined : () => onOpen(graph.nodes[at]!)}
          />
        ))}
      </svg>
      <figcaption className="row wrap muted small">
        {[...new Set(edges.map((edge) => edge.rule))].map((rule) => (
          <span key={rule} className="review-rule" data-series={seriesOf(rule)}>
            {rule}
          </span>
        ))}
        <span className="grow" />
        <span>Each band is a violation{edges.length < total && `: ${edges.length} of ${formatNumber(total)}`}</span>
        {graph.edges.length > edgesAtFirst && (
          <Button size="small" onClick={() => setWhole(!whole)}>
            {whole ? "Draw fewer" : `Draw ${graph.edges.length}`}
          </Button>
        )}
      </figcaption>
    </figure>
  );
}
