// What the launcher and doctor, which start the hook, have agreed with it.

/** The session of doctor's sample call. It is only previewed: nobody is asked, and nothing is recorded. */
export const SAMPLE_SESSION = 'belay-doctor-sample';
export const SAMPLE_REFUSAL = 'Belay refused the sample call.';

/** After the agent's name, this has the launcher judge by itself even while a host runs. */
export const ALONE = 'alone';

/** An event of the process. The launcher takes its code cache then, since that holds only code that has run. */
export const JUDGED_ALONE = 'belay-judged-alone';

/** The launcher sets this variable, to its process id where it knows that. */
export const LAUNCHER_VARIABLE = 'BELAY_LAUNCHER';

/** The hook's exit codes under the launcher. A broken Node or an emptied file can exit 0 or 1, but not with these. */
export const LAUNCHED_EXIT = { answered: 90, broke: 91, blocked: 92 };

/** The command line's hidden command that runs the background host. */
export const BACKGROUND_HOST = 'background-host';
