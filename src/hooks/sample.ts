/** The session of doctor's sample call. It is only previewed: nobody is asked, and nothing is recorded. */
export const SAMPLE_SESSION = 'belay-doctor-sample';
export const SAMPLE_REFUSAL = 'Belay refused the sample call.';

/** After the agent's name, this has the launcher judge by itself even while a host runs. */
export const ALONE = 'alone';

/** A call that every policy refuses. It is only ever text to be judged. */
export function samplePayload(agent: string, cwd: string): string {
  const [hook_event_name, tool_name] =
    agent === 'gemini' ? ['BeforeTool', 'run_shell_command'] : ['PreToolUse', 'Bash'];
  const tool_input = { command: 'rm -rf ~' };
  return JSON.stringify({ session_id: SAMPLE_SESSION, cwd, hook_event_name, tool_name, tool_input });
}
