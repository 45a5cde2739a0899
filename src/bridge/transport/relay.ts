/** What a connection hands its messages to. The transport knows nothing of what they mean. */
export interface Relay {
  fromClient(frame: string): void;
  fromAgent(line: string): void;
  /** The agent will answer nothing more, though the client may still be there to hear why. */
  agentEnded(why: string): void;
  close(why: string): Promise<void>;
}

/** What a relay may ask of its connection. */
export interface Outlet {
  toClient(text: string): void;
  toAgent(text: string): void;
  log(line: string): void;
  /** A name or a folder has become known. */
  changed(): void;
  end(why: string): void;
}
