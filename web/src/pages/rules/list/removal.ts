import type { UseMutationResult } from "@tanstack/react-query";

import { api, useAction, type ApiError } from "../../../api";
import { plural, toast } from "../../../ui";
import { isClash, merge, mergedText } from "../editor/merge";
import { editRules } from "../queries";
import type { Outline, Statement } from "../types";

interface Removal {
  gone: Statement[];
  before: Outline;
  after: Outline;
}

/** False if someone else saved between the two readings, whose change an undo must not take back. */
function isAllThatChanged({ gone, before, after }: Removal): boolean {
  const lines = new Set(before.text.split("\n"));
  const onlyLost = after.text.split("\n").every((line) => lines.has(line));
  return onlyLost && after.statements.length + gone.length === before.statements.length;
}

/** Puts statements back in their places, with their comments; or at the end, if those places have changed since. */
async function restore(removal: Removal): Promise<Outline> {
  const { gone, before, after } = removal;
  const { text, revision } = await api.get<Outline>("/rules");
  const parts = merge(after.text, before.text, text);
  if (parts.some(isClash) || !isAllThatChanged(removal))
    return editRules(gone.map((statement) => ({ text: statement.text })));
  return api.put("/rules", { text: mergedText(parts, []), revision });
}

async function remove(gone: Statement[]): Promise<Removal> {
  const before = await api.get<Outline>("/rules");
  const after = await editRules(gone.map(({ kind, name, text }) => ({ kind, name, expected: text })));
  return { gone, before, after };
}

/** Removes statements, and offers to undo it. */
export function useRemoval(): UseMutationResult<Removal, ApiError, Statement[]> {
  const restoring = useAction(restore);
  return useAction(remove, {
    onSuccess(removal, gone) {
      const what = gone.length === 1 ? gone[0]?.name : plural(gone.length, "statement");
      toast(`Removed ${what}`, { action: { label: "Undo", onClick: () => restoring.mutate(removal) } });
    },
  });
}
