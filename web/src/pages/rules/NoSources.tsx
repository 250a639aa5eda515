import { Database } from "lucide-react";

import { href } from "../../router";
import { Card, Empty, LinkButton } from "../../ui";

export function NoSources() {
  const action = (
    <LinkButton variant="primary" href={href("/sources")}>
      Add a source
    </LinkButton>
  );
  return (
    <Card>
      <Empty icon={Database} title="Rules need data" action={action}>
        Add a table or a graph first. Limno can then propose rules for it.
      </Empty>
    </Card>
  );
}
