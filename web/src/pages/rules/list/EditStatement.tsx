import { useAction } from "../../../api";
import { Diagnostics, Notice, toast } from "../../../ui";
import { Code } from "../Code";
import { EditDialog } from "../EditDialog";
import { editRules } from "../queries";
import type { Outline, Statement } from "../types";

interface Props {
  outline: Outline;
  /** As it was when the user began to edit. */
  statement: Statement;
  onClose: () => void;
}

export function EditStatement({ outline, statement: { kind, name, text }, onClose }: Props) {
  const now = outline.statements.find((other) => other.kind === kind && other.name === name);
  const saving = useAction(
    (edited: string) => editRules([now ? { kind, name, text: edited, expected: now.text } : { text: edited }]),
    {
      quiet: true,
      onSuccess() {
        toast.success(`Saved ${name}`);
        onClose();
      },
    },
  );
  const changed = now?.text !== text && !saving.isPending && !saving.isSuccess;
  const conflict = (
    <Notice tone="warning" title={`Someone else has ${now ? "changed" : "removed"} this ${kind} meanwhile`}>
      {now ? <Code text={now.text} /> : "Your version is still here."}
    </Notice>
  );
  return (
    <EditDialog
      outline={outline}
      name={name}
      text={text}
      notice={
        <>
          {changed && conflict}
          {!(changed && saving.error?.status === 409) && <Diagnostics error={saving.error} />}
        </>
      }
      saveLabel={changed ? (now ? "Replace theirs with mine" : "Add it again") : "Save"}
      busy={saving.isPending}
      onSave={saving.mutate}
      onClose={onClose}
    />
  );
}
