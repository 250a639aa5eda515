import "./app.css";

import { Compass } from "lucide-react";
import { Suspense, useEffect, useRef } from "react";

import { useWorkspace, type ApiError, type Workspace } from "../api";
import { href, useRoute } from "../router";
import { Empty, LinkButton, Loading, Notice } from "../ui";
import { areas, sections, type Area } from "./areas";
import { Boundary } from "./Boundary";
import logo from "./logo.svg";
import { ThemeSwitch } from "./ThemeSwitch";
import { Toaster } from "./Toaster";

function Sidebar({ workspace, current }: { workspace?: Workspace; current?: Area }) {
  const isOffered = ({ name }: Area): boolean => name !== "spark" || Boolean(workspace?.spark);
  return (
    <aside className="sidebar">
      <div className="sidebar-brand" title={workspace?.path}>
        <img src={logo} alt="" width={28} height={28} />
        <div className="grow">
          <strong>Limno</strong>
          <p className="muted small truncate">{workspace?.name ?? "\u00a0"}</p>
        </div>
      </div>
      <nav aria-label="Main">
        {sections.map(({ label, areas }, index) => (
          <div key={index} role="group" aria-label={label}>
            {label && (
              <p className="sidebar-heading" aria-hidden>
                {label}
              </p>
            )}
            {areas.filter(isOffered).map(({ name, label, icon: Icon }) => (
              <a
                key={name}
                href={href(`/${name}`)}
                title={label}
                aria-current={name === current?.name ? "page" : undefined}
              >
                <Icon />
                <span className="sidebar-label">{label}</span>
              </a>
            ))}
          </div>
        ))}
      </nav>
      <ThemeSwitch />
    </aside>
  );
}

function ConnectionLost({ error }: { error: ApiError }) {
  return error.status === 401 ? (
    <Notice tone="danger" title="This page is no longer signed in">
      Open the address that limno serve printed when it started. Every decision has been kept.
    </Notice>
  ) : (
    <Notice tone="warning" title={error.message}>
      The page keeps trying. Every decision made so far has been kept.
    </Notice>
  );
}

function NotFound() {
  return (
    <Empty
      icon={Compass}
      title="There is no such page"
      action={<LinkButton href={href("/overview")}>Go to the overview</LinkButton>}
    />
  );
}

export function App() {
  const workspace = useWorkspace({ poll: true });
  const route = useRoute();
  const area = areas.find(({ name }) => name === route.area);
  const Screen = area?.Screen ?? NotFound;
  const main = useRef<HTMLElement>(null);

  const title = [area?.label, workspace.data?.name, "Limno"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);

  // As after a page load, keys and screen readers start at the top of the new screen.
  useEffect(() => {
    main.current?.focus();
    main.current?.scrollTo(0, 0);
  }, [area]);

  return (
    <div className="app">
      <Sidebar workspace={workspace.data} current={area} />
      <div className="app-content">
        {workspace.error && <ConnectionLost error={workspace.error} />}
        <main ref={main} tabIndex={-1} aria-label={area?.label}>
          <Boundary key={route.area}>
            <Suspense fallback={<Loading />}>
              <Screen />
            </Suspense>
          </Boundary>
        </main>
      </div>
      <Toaster />
    </div>
  );
}
