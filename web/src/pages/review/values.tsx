import "./values.css";

import { ArrowRight } from "lucide-react";
import { createContext, use, type ReactNode } from "react";

import { Value } from "../../ui";
import { annotationOf, parseTerm, shortenTerm } from "./terms";
import type { Prefixes } from "./types";

export const PrefixContext = createContext<Prefixes>({});

export function TermText({ term }: { term: string }) {
  const prefixes = use(PrefixContext);
  const annotation = annotationOf(parseTerm(term), prefixes);
  return (
    <span title={term}>
      <Value>{shortenTerm(term, prefixes)}</Value>
      {annotation && <span className="review-annotation"> {annotation}</span>}
    </span>
  );
}

/** A cell's value, or a triple's object. */
export function Datum({ value, isTerm }: { value: string | null | undefined; isTerm: boolean }) {
  return isTerm && value ? <TermText term={value} /> : <Value>{value}</Value>;
}

export function Change({ from, to }: { from: ReactNode; to?: ReactNode }) {
  return (
    <span className="review-change">
      <span className="review-old">{from}</span>
      {to && (
        <>
          <ArrowRight role="img" aria-hidden={false} aria-label="to" />
          <span className="review-new">{to}</span>
        </>
      )}
    </span>
  );
}
