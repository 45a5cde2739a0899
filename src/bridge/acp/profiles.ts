import { agentsWith } from '../../agents/registry';
import type { AcpProfile } from '../../agents/shared/acp-profile';
import type { Launch } from '../../cassette/agent-program';
import type { Fields } from '../../core/record';
import { messageOf } from '../../core/text';
import { INVALID_PARAMS, RpcError } from '../transport/wire';

export const ACP_PROFILES: ReadonlyMap<string, AcpProfile> = new Map(
  agentsWith('acp').map(({ name, acp }) => [name, acp]),
);

/** What each agent would make of something. All are asked, since a wrapper may hide which agent this is. */
export function byAnyProfile<Result>(read: (profile: AcpProfile) => Result | undefined): Result[] {
  return [...ACP_PROFILES.values()].map(read).filter((result) => result !== undefined);
}

/** The launch that makes this agent ask. */
export function askingLaunch(agent: string, launch: Launch, belayHome: string): Launch {
  const { args = [], env } = ACP_PROFILES.get(agent)?.launch?.(launch.env, belayHome) ?? {};
  return { ...launch, command: [...launch.command, ...args], env: { ...launch.env, ...env } };
}

/** The request for a session in which this agent asks. */
export function askingParams(profile: AcpProfile | undefined, params: Fields): Fields {
  try {
    return profile?.sessionParams?.(params) ?? params;
  } catch (error) {
    throw new RpcError(messageOf(error), INVALID_PARAMS);
  }
}

/** No rejection has a reason field, but some agents pass the message of an error on to their model. */
export function hearsErrors(introducedAs: string | undefined): boolean {
  return (
    introducedAs !== undefined && [...ACP_PROFILES.values()].some(({ hearsErrorsAs }) => hearsErrorsAs === introducedAs)
  );
}

/** Any flag but those of npx and its like that stand before the program. */
const FLAG_WITH_VALUE = /^--(?!(?:yes|no|no-install|quiet|silent|bun|(?:prefer-)?offline)$)[^=]+$/;

/** The name to keep trust under, for a command that came with none. */
export function agentNameOf(command: readonly string[]): string {
  // A flag's value, such as a provider's name, may look like another agent. A package's full name cannot be one.
  const mayBeValue = (at: number): boolean => FLAG_WITH_VALUE.test(command[at - 1] ?? '');
  const words = command.filter((word, at) => !mayBeValue(at) || /-(?:acp|cli|ai)\b/.test(word));
  return [...ACP_PROFILES].find(([, { program }]) => words.some((word) => program.test(word)))?.[0] ?? 'acp';
}

export const NO_PROFILE = 'Belay gates only what this agent asks about.';

const SILENT_MODE =
  /bypass|yolo|danger|(?:full|all).?access|auto|accept|(?:allow|approve|trust).?all|skip|never|workspace.?write/i;

/** With no profile, a mode's name is all there is to go by. */
export function keepsAsking(profile: AcpProfile | undefined, mode: string): boolean {
  return profile ? (profile.askingModes?.includes(mode) ?? true) : !SILENT_MODE.test(mode);
}
