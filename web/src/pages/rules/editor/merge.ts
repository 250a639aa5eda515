import { diff3Merge } from "node-diff3";

export interface Clash {
  mine: string[];
  theirs: string[];
}

/** Lines that need no decision, and places that both changed. */
export type MergePart = string[] | Clash;

export type Resolution = "mine" | "theirs" | "both";

export const isClash = (part: MergePart): part is Clash => !Array.isArray(part);

export function merge(base: string, mine: string, theirs: string): MergePart[] {
  return diff3Merge(mine.split("\n"), base.split("\n"), theirs.split("\n")).map(({ ok = [], conflict }) => {
    if (!conflict) return ok;
    // Both only added lines here, which is the usual case at the end of the file.
    if (conflict.o.every((line) => line.trim() === "")) return [...conflict.b, ...conflict.a];
    return { mine: conflict.a, theirs: conflict.b };
  });
}

/** `resolutions` has one entry for each clash, in order. */
export function mergedText(parts: MergePart[], resolutions: (Resolution | undefined)[]): string {
  let next = 0;
  const linesOf = (part: MergePart): string[] => {
    if (!isClash(part)) return part;
    const resolution = resolutions[next++] ?? "both";
    return resolution === "both" ? [...part.theirs, ...part.mine] : part[resolution];
  };
  return parts.flatMap(linesOf).join("\n");
}
