import {
  Copy,
  Database,
  Download,
  GitCompareArrows,
  LayoutDashboard,
  ListChecks,
  Network,
  ScanSearch,
  Waves,
} from "lucide-react";
import type { LucideIcon } from "lucide-react";
import { lazy, type ComponentType } from "react";

export interface Area {
  /** In the address, and the name of its folder under pages/. */
  name: string;
  label: string;
  icon: LucideIcon;
  Screen: ComponentType;
}

const screens = import.meta.glob<{ default: ComponentType }>("../pages/*/index.tsx");

function area(name: string, label: string, icon: LucideIcon): Area {
  return { name, label, icon, Screen: lazy(() => screens[`../pages/${name}/index.tsx`]!()) };
}

export const sections: { label?: string; areas: Area[] }[] = [
  { areas: [area("overview", "Overview", LayoutDashboard), area("spark", "Spark", Network)] },
  { label: "Define", areas: [area("sources", "Sources", Database), area("rules", "Rules", ListChecks)] },
  {
    label: "Clean",
    areas: [
      area("review", "Review", ScanSearch),
      area("duplicates", "Duplicates", Copy),
      area("export", "Export", Download),
    ],
  },
  { label: "Explore", areas: [area("reconcile", "Reconcile", GitCompareArrows), area("lake", "Lake", Waves)] },
];

export const areas = sections.flatMap((section) => section.areas);
