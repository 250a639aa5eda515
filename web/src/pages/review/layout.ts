import { rowKeyOf } from "./places";
import type { Graph } from "./types";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Lane extends Box {
  rule: string;
  /** Every node of the violation. */
  nodes: number[];
  /** A curve to each of those that lie outside the lane. */
  links: string[];
}

export interface Drawing {
  width: number;
  height: number;
  boxes: Map<number, Box>;
  lanes: Lane[];
}

const width = 600;
const nodeHeight = 38;
const gap = 5;
const spacing = 8;
const linkWidth = 76;

const stacked = (count: number, between: number): number => count * (nodeHeight + between) - between;

/** Takes the rules in turn, so that a few edges show each of them. */
export function firstEdges(edges: Graph["edges"], count: number): Graph["edges"] {
  const byRule = [...Map.groupBy(edges, (edge) => edge.rule).values()];
  const inTurn = edges.flatMap((_, turn) => byRule.flatMap((ofRule) => ofRule[turn] ?? []));
  const chosen = new Set(inTurn.slice(0, count));
  return byRule.flat().filter((edge) => chosen.has(edge));
}

/**
 * Each violation is a lane on the right, around the nodes that are in it alone. The suspect, its row and the nodes
 * that violations share stand on the left, tied to their lanes. So no line crosses a node, and none is drawn twice.
 */
export function layOut({ nodes, edges }: Pick<Graph, "nodes" | "edges">): Drawing {
  const uses = Map.groupBy(
    edges.flatMap((edge) => edge.nodes),
    (node) => node,
  );
  const isOwn = (node: number): boolean => rowKeyOf(nodes[node]!) === rowKeyOf(nodes[0]!);
  const others = [...uses.keys()].filter((node) => node !== 0);
  const shared = [0, ...others.filter(isOwn), ...others.filter((node) => !isOwn(node) && uses.get(node)!.length > 1)];
  const hasTriples = nodes.some((node) => node.triple);
  const sharedWidth = hasTriples ? 240 : 176;
  const left = sharedWidth + linkWidth;

  const members = edges.map((edge) => edge.nodes.filter((node) => !shared.includes(node)));
  const across = hasTriples ? 1 : Math.min(2, Math.max(1, ...members.map((inside) => inside.length)));
  const heights = members.map((inside) => stacked(Math.max(1, Math.ceil(inside.length / across)), gap) + 2 * gap);
  const lanesHeight = heights.reduce((sum, height) => sum + height + spacing, -spacing);
  const height = Math.max(lanesHeight, stacked(shared.length, spacing));

  const boxes = new Map<number, Box>();
  const top = Math.min((height - stacked(shared.length, spacing)) / 2, 120);
  shared.forEach((node, at) => {
    boxes.set(node, { x: 0, y: top + at * (nodeHeight + spacing), width: sharedWidth, height: nodeHeight });
  });

  const start = left + 2 * gap;
  const pitch = (width - start) / across;
  let y = (height - lanesHeight) / 2;
  const lanes = edges.map((edge, number): Lane => {
    const lane = { x: left, y, width: width - left, height: heights[number]! };
    y += lane.height + spacing;
    members[number]!.forEach((node, at) => {
      const down = lane.y + gap + Math.floor(at / across) * (nodeHeight + gap);
      boxes.set(node, { x: start + (at % across) * pitch, y: down, width: pitch - gap, height: nodeHeight });
    });
    const [middle, to] = [sharedWidth + linkWidth / 2, lane.y + lane.height / 2];
    const links = edge.nodes
      .filter((node) => shared.includes(node))
      .map((node) => boxes.get(node)!.y + nodeHeight / 2)
      .map((from) => `M${sharedWidth} ${from}C${middle} ${from} ${middle} ${to} ${left} ${to}`);
    return { ...lane, ...edge, links };
  });
  return { width, height, boxes, lanes };
}
