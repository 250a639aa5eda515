import { X } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { useUnfinishedJobs } from "../api/jobs";
import { useStore } from "../store";
import { Button, capitalise, IconButton } from "../ui";
import { JobBar, jobsInView } from "../ui/progress";
import { toneIcons } from "../ui/states";
import { dismissToast, toasts, type Toast } from "../ui/toast";

function Message({ toast: { id, message, detail, action, tone = "neutral" } }: { toast: Toast }) {
  const [held, setHeld] = useState(false);
  const lifetime = action ? 10_000 : 5000;
  useEffect(() => {
    // An error stays until it has been read.
    if (held || tone === "danger") return;
    const timer = setTimeout(() => dismissToast(id), lifetime);
    return () => clearTimeout(timer);
  }, [id, held, tone, lifetime]);

  const Icon = toneIcons[tone];
  return (
    <div
      className={`toast tone-${tone}`}
      role={tone === "danger" ? "alert" : "status"}
      onPointerEnter={() => setHeld(true)}
      onPointerLeave={() => setHeld(false)}
      onFocus={() => setHeld(true)}
      onBlur={() => setHeld(false)}
    >
      <Icon />
      <div className="grow">
        <p>{message}</p>
        {detail && <p className="muted small">{detail}</p>}
      </div>
      {action && (
        <Button
          size="small"
          onClick={() => {
            dismissToast(id);
            action.onClick();
          }}
        >
          {action.label}
        </Button>
      )}
      <IconButton icon={X} label="Dismiss" size="small" onClick={() => dismissToast(id)} />
    </div>
  );
}

export function Toaster() {
  const messages = useStore(toasts);
  const inView = useStore(jobsInView);
  const jobs = useUnfinishedJobs().filter((job) => !inView.includes(job.id));
  const ref = useRef<HTMLElement>(null);
  const newest = messages.at(-1)?.id;
  useEffect(() => {
    // Showing it anew lifts it above a dialog that has opened since.
    ref.current?.togglePopover(false);
    ref.current?.togglePopover(true);
  }, [newest]);

  return (
    <section ref={ref} className="toaster" popover="manual" aria-label="Notifications" aria-live="polite">
      {messages.map((message) => (
        <Message key={message.id} toast={message} />
      ))}
      {jobs.map((job) => (
        <JobBar key={job.id} label={capitalise(job.kind)} job={job} />
      ))}
    </section>
  );
}
