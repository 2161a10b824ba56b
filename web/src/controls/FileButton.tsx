import { useRef } from "preact/hooks";
import { Button, type ButtonProps } from "./Button.tsx";

export function FileButton({ accept, multiple, onSelect, ...buttonProps }: Omit<ButtonProps, "onClick"> & { accept: string; multiple?: boolean; onSelect(file: File, ...otherFiles: File[]): unknown }) {
  const fileInput = useRef<HTMLInputElement>(null);
  async function handleChange(input: HTMLInputElement) {
    const [file, ...otherFiles] = input.files ?? [];
    if (file) await onSelect(file, ...otherFiles);
    input.value = ""; // so that selecting the same file again fires an event
  }
  return (
    <>
      <input ref={fileInput} type="file" hidden accept={accept} multiple={multiple} onChange={(event) => handleChange(event.currentTarget)} />
      <Button {...buttonProps} onClick={() => fileInput.current?.click()} />
    </>
  );
}
