import { diffIndices } from "node-diff3";

export interface Piece {
  text: string;
  differs: boolean;
}

/** Beyond this many letters, comparing them takes too long. */
const longestCompared = 400;

function split(letters: string[], ranges: [start: number, length: number][]): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const [start, length] of ranges) {
    pieces.push({ text: letters.slice(end, start).join(""), differs: false });
    end = start + length;
    pieces.push({ text: letters.slice(start, end).join(""), differs: true });
  }
  return [...pieces, { text: letters.slice(end).join(""), differs: false }].filter((piece) => piece.text);
}

const graphemes = new Intl.Segmenter();
const lettersOf = (text: string): string[] => Array.from(graphemes.segment(text), ({ segment }) => segment);

/** Each text, cut into what the other has too and what it lacks. Texts with little in common differ as wholes. */
export function differences(a: string, b: string): [Piece[], Piece[]] {
  const wholes: [Piece[], Piece[]] = [[{ text: a, differs: a !== b }], [{ text: b, differs: a !== b }]];
  if (a === b || Math.max(a.length, b.length) > longestCompared) return wholes;
  const [left, right] = [lettersOf(a), lettersOf(b)];
  const changes = diffIndices(left, right);
  const changed = changes.reduce((sum, { buffer1, buffer2 }) => sum + buffer1[1] + buffer2[1], 0);
  if (changed > 0.4 * (left.length + right.length)) return wholes;
  return [
    split(
      left,
      changes.map((change) => change.buffer1),
    ),
    split(
      right,
      changes.map((change) => change.buffer2),
    ),
  ];
}
