import type { UseMutationResult } from "@tanstack/react-query";

import { api, useAction, type ApiError } from "../../../api";
import { plural, toast } from "../../../ui";
import { isClash, merge, mergedText } from "../editor/merge";
import { editRules } from "../queries";
import type { Outline, Statement } from "../types";

interface Removal {
  gone: Statement[];
  before: string;
  after: string;
}

/** Puts statements back in their places, with their comments; or at the end, if those places have changed since. */
async function restore({ gone, before, after }: Removal): Promise<Outline> {
  const { text, revision } = await api.get<Outline>("/rules");
  const parts = merge(after, before, text);
  if (parts.some(isClash)) return editRules(gone.map((statement) => ({ text: statement.text })));
  return api.put("/rules", { text: mergedText(parts, []), revision });
}

async function remove(gone: Statement[]): Promise<Removal> {
  const before = await api.get<Outline>("/rules");
  const after = await editRules(gone.map(({ kind, name, text }) => ({ kind, name, expected: text })));
  return { gone, before: before.text, after: after.text };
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
