const whole = new Intl.NumberFormat("en-US");

export const formatNumber = (value: number): string => whole.format(value);

/** "1 row", "1,200 rows". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

/** Never rounds to 0% or 100% a share that is neither. */
export function formatPercent(share: number): string {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  return `${Number((share * 100).toFixed(1))}%`;
}

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

/** A moment that the server gave in UTC, in the reader's time zone. */
export function formatTime(utc: string): string {
  const time = new Date(utc.replace(" ", "T").replace(/(T[\d:.]+)$/, "$1Z"));
  return Number.isNaN(time.getTime()) ? utc : time.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

export const baseName = (path: string): string => path.replace(/\/+$/, "").split("/").pop() || path;

/** Long addresses differ at their ends, so only the last two segments are kept. Other text stays whole. */
export function endOfIri(iri: string): string {
  return iri.length > 32 ? iri.replace(/^https?:\/\/\S+(\/[^/\s]+\/[^/\s]+\/?)$/, "…$1") : iri;
}

/** A first word such as `uploads/a.csv` or `zip_code` is a name, and keeps its spelling. */
export function capitalise(text: string): string {
  return /^\S*[\d_/.:]\S/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

/** Joins class names, leaving out those that are switched off. */
export const cx = (...names: (string | false | null | undefined)[]): string => names.filter(Boolean).join(" ");
