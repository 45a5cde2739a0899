/** What Belay's hook tells the model when a session opens, with each agent's wrapping. It ends at a blank line. */
const NOTE =
  /(?:SessionStart hook additional context: |<hook_context>)?Belay checks each tool call in this session.*(?:\n.+)*\n*/g;

/** A run must replay and compare the same whether or not Belay's hooks were installed. */
export const withoutBelayNote = (text: string): string =>
  text.includes('Belay checks') ? text.replace(NOTE, '') : text;
