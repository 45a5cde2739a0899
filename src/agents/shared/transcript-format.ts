import type { Fields } from '../../core/record';

/** Transcripts with one JSON entry a line. */
export interface TranscriptFormat {
  /** Below the agent's folder. */
  folder: string;
  /** A line without this text holds no call, so it need not be parsed. */
  callMark: string;
  read: (entry: Fields) => TranscriptEntry;
}

export interface TranscriptEntry {
  cwd?: string;
  timestamp?: string;
  calls: { id?: string; tool?: string; input: unknown }[];
}
