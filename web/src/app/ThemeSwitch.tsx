import { Monitor, Moon, Sun } from "lucide-react";
import { useLayoutEffect, useState } from "react";

import { Segmented } from "../ui";

const themes = [
  { value: "system", label: "System theme", icon: Monitor },
  { value: "light", label: "Light theme", icon: Sun },
  { value: "dark", label: "Dark theme", icon: Moon },
];
const storageKey = "limno.theme";

export function ThemeSwitch() {
  const [theme, setTheme] = useState(() => localStorage.getItem(storageKey) ?? "system");
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
    localStorage.setItem(storageKey, theme);
  }, [theme]);
  return <Segmented label="Theme" options={themes} value={theme} onValue={setTheme} iconsOnly />;
}
