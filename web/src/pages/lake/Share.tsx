import { formatPercent } from "../../ui";

/** A share from 0 to 1, as a bar and a figure. */
export function Share({ value }: { value: number }) {
  return (
    <span className="lake-share">
      <span aria-hidden>
        <span style={{ width: `${100 * value}%` }} />
      </span>
      {formatPercent(value)}
    </span>
  );
}
