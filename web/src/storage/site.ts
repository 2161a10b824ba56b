import { formatMessage, type MessageId } from "../messages.ts";

export interface SiteLab {
  name: string;
  title: string;
  /** Of a lesson, such as "5a": its topic and its part. */
  number?: string;
  /** Of a lesson: its track's title. */
  track?: MessageId;
  source: string;
  /** Changes when a solved lab must be checked again. */
  exerciseHash: string;
}

/** The labs that this copy of the page offers: the built-in course, or a teacher's own. */
export interface Site {
  title: string;
  /** Whether the labs are the built-in course. */
  course: boolean;
  labs: SiteLab[];
  /** Changes with anything in the site. */
  version: string;
}

/** Written into the page by web/site.go. */
export const site = JSON.parse(document.getElementById("txlab-site")?.textContent ?? "") as Site;

export function findSiteLab(name: string): SiteLab | undefined {
  return site.labs.find((lab) => lab.name === name);
}

export const menuTitle = site.course ? formatMessage("storage.lessonsMenu") : site.title || formatMessage("storage.labsMenu");

/** The labs in the same track as this one. A teacher's site is one track. */
export function listTrackLabs({ track }: SiteLab): SiteLab[] {
  return site.labs.filter((lab) => lab.track === track);
}

export function formatTrackTitle({ track }: SiteLab): string {
  return track ? formatMessage(track) : menuTitle;
}
