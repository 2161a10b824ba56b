const LANE_COLOURS = 8;

/** The class that sets --lane to a client's colour. */
export function getLaneClass(lane: number): string {
  return lane < 0 ? "" : `lane-${lane % LANE_COLOURS}`;
}

export function ClientName({ label, lane }: { label: string; lane: number }) {
  return <span class={`client-name ${getLaneClass(lane)}`}>{label}</span>;
}
