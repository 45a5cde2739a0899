/** One thing that Belay says of what it covers in a project, in plain words. */
export interface CoverageLine {
  topic: 'folders' | 'databases' | 'machine';
  /** `partly` is also for what Belay cannot tell. */
  covered: 'yes' | 'partly' | 'no';
  /** It may quote paths and settings. Treat it as untrusted text. */
  text: string;
}

export const COVERAGE_TOPICS: Record<CoverageLine['topic'], string> = {
  folders: 'Folders',
  databases: 'Databases',
  machine: 'The rest of the machine',
};

export const COVERED_WORDS: Record<CoverageLine['covered'], string> = {
  yes: 'Covered',
  partly: 'In part',
  no: 'Not covered',
};
