import { memo } from "./memo.ts";

const PATHS = {
  step: "M4 3.5v9l6-4.5zM12.5 3.5v9",
  back: "M12 3.5v9L6 8zM3.5 3.5v9",
  play: "M4.5 3v10l8-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  reset: "M3 8a5 5 0 1 0 1.6-3.7L3 5.8M3 2.8v3h3",
  history: "M2.5 8a5.5 5.5 0 1 0 1.8-4.1L2.5 5.6M2.5 2.6v3h3M8 5.2v3l2 1.3",
  tick: "M3 8.5l3.2 3.2L13 4.8",
  cross: "M4 4l8 8M12 4l-8 8",
  question: "M5.5 5.8a2.5 2.5 0 1 1 3.6 2.3C8.4 8.5 8 9 8 9.8M8 12.6v.1",
  plus: "M8 3v10M3 8h10",
  down: "M4 6.2l4 4 4-4",
  left: "M10 4L6 8l4 4",
  right: "M6 4l4 4-4 4",
  more: "M3 8h.6M7.7 8h.6M12.4 8h.6",
  eye: "M1.5 8S4 3.8 8 3.8 14.5 8 14.5 8 12 12.2 8 12.2 1.5 8 1.5 8M8 6.6a1.4 1.4 0 1 0 0 2.8 1.4 1.4 0 0 0 0-2.8",
  warning: "M8 2.3l6.3 11H1.7zM8 6.8v2.7M8 11.4v.1",
  bolt: "M9 1.8L3.5 9H8l-1 5.2L12.5 7H8z",
  pencil: "M2.8 13.2l.7-3L11 2.7 13.3 5l-7.5 7.5z",
  console: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  client: "M3.5 3.5h9v7h-9zM1.5 13h13",
  server: "M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.7v.1M5 11.2v.1",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3",
  split: "M2 3h12v10H2zM8 3v10",
  sidebar: "M2 3h12v10H2zM6 3v10",
  bars: "M3 4h10M3 8h6M3 12h3",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5L14 14",
  sliders: "M2 5h12M2 11h12M5.5 3v4M10.5 9v4",
  save: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  trash: "M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9",
};

export type IconName = keyof typeof PATHS;

export const Icon = memo(({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
));
