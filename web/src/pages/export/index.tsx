import "./export.css";

import { Download } from "lucide-react";

import { apiUrl } from "../../api";
import { Card, LinkButton, Page } from "../../ui";
import { CleanedData } from "./CleanedData";
import { History } from "./History";

export default function Export() {
  return (
    <Page
      title="Export"
      description="Take the cleaned data and the record of your decisions. Your own files are never changed."
    >
      <div className="export-cards">
        <CleanedData />
        <Card title="Decisions">
          <div className="stack">
            <p className="muted">Every step, with its time and note, and the values before and after.</p>
            <div className="row wrap">
              {["csv", "json"].map((format) => (
                <LinkButton key={format} icon={Download} href={apiUrl("/export/decisions", { format })} download>
                  decisions.{format}
                </LinkButton>
              ))}
            </div>
          </div>
        </Card>
      </div>
      <History />
    </Page>
  );
}
