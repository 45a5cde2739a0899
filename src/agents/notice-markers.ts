// How each notice that Belay adds to a conversation begins. A notice is one paragraph, with no blank line in it.
// Recorded cassettes hold these words, so a marker must never change.

/** What the model is told when a session opens. */
export const OPENING_MARKER = 'Belay checks each tool call in this session';

/** What the model is told after a call that lost work. */
export const LOSS_MARKER = 'belay/loss: ';

/** What the model is told after the person has rewound its work. */
export const REWIND_MARKER = 'belay/rewind: ';

/** What the model is told of anything else that the journal has seen. */
export const NOTE_MARKER = 'belay/note: ';
