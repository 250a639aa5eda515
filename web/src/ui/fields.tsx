import { Search } from "lucide-react";
import { createContext, use, useId, type ComponentProps, type ReactNode } from "react";

import { cx } from "./format";

export const FieldContext = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean }>({});

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: ReactNode;
  className?: string;
  children: ReactNode;
}

/** Labels the one Input, TextArea or Select inside it. */
export function Field({ label, hint, error, className, children }: FieldProps) {
  const id = useId();
  const note = error || hint;
  const control = { id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": Boolean(error) };
  return (
    <div className={cx("field", className)}>
      <label htmlFor={id}>{label}</label>
      <FieldContext value={control}>{children}</FieldContext>
      {note && (
        <p id={`${id}-note`} className={cx("field-note", Boolean(error) && "field-error")}>
          {note}
        </p>
      )}
    </div>
  );
}

/** `onValue` is `onChange` with the value taken out of the event. */
type Control<Tag extends "input" | "textarea" | "select", Value = string> = ComponentProps<Tag> & {
  onValue?: (value: Value) => void;
};

export function Input({ className, onValue, ...rest }: Control<"input">) {
  return (
    <input
      className={cx("control", className)}
      autoComplete="off"
      spellCheck={false}
      onChange={(event) => onValue?.(event.target.value)}
      {...use(FieldContext)}
      {...rest}
    />
  );
}

export function SearchInput({ label, className, ...rest }: Control<"input"> & { label: string }) {
  return (
    <div className={cx("search-input", className)}>
      <Search />
      <Input type="search" aria-label={label} placeholder={label} {...rest} />
    </div>
  );
}

export function TextArea({ className, onValue, ...rest }: Control<"textarea">) {
  return (
    <textarea
      className={cx("control", className)}
      spellCheck={false}
      onChange={(event) => onValue?.(event.target.value)}
      {...use(FieldContext)}
      {...rest}
    />
  );
}

export type Option = string | { value: string; label: string; disabled?: boolean };

type SelectProps = Control<"select"> & { options?: readonly Option[]; placeholder?: string };

/** `placeholder` labels a first option whose value is "". */
export function Select({ options = [], placeholder, className, onValue, children, ...rest }: SelectProps) {
  return (
    <select
      className={cx("control", className)}
      onChange={(event) => onValue?.(event.target.value)}
      {...use(FieldContext)}
      {...rest}
    >
      {placeholder !== undefined && <option value="">{placeholder}</option>}
      {options
        .map((option) => (typeof option === "string" ? { value: option, label: option, disabled: false } : option))
        .map(({ value, label, disabled }) => (
          <option key={value} value={value} disabled={disabled}>
            {label}
          </option>
        ))}
      {children}
    </select>
  );
}

type CheckboxProps = Control<"input", boolean> & { label?: ReactNode; indeterminate?: boolean };

/** Without `label`, give it an `aria-label`. */
export function Checkbox({ label, indeterminate = false, className, onValue, ...rest }: CheckboxProps) {
  return (
    <label className={cx("checkbox", className)}>
      <input
        type="checkbox"
        ref={(box) => {
          if (box) box.indeterminate = indeterminate;
        }}
        onChange={(event) => onValue?.(event.target.checked)}
        {...rest}
      />
      {label}
    </label>
  );
}
