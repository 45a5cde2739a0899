import type * as vscode from 'vscode';
import * as z from 'zod';
import type { Endpoint } from '../../panel/protocol';
import type { Context } from '../context';

/** Who is asking. */
export interface Caller {
  context: Context;
  panel: vscode.WebviewPanel;
}

export interface Handler {
  name: string;
  /** An action's failure is shown as a notification. A query's is left to the page. */
  isAction: boolean;
  run(params: unknown, caller: Caller): unknown;
}

type Declare = <Params, Result>(
  endpoint: Endpoint<Params, Result>,
  schema: z.ZodType<NoInfer<Params>>,
  run: (params: Params, caller: Caller) => NoInfer<Result> | PromiseLike<NoInfer<Result>>,
) => Handler;

function declarer(isAction: boolean): Declare {
  return ({ name }, schema, run) => ({
    name,
    isAction,
    run(params, caller) {
      const checked = schema.safeParse(params);
      if (!checked.success)
        throw new Error(`The panel's "${name}" request is malformed: ${z.prettifyError(checked.error)}`);
      return run(checked.data, caller);
    },
  });
}

/** A request that only reads. */
export const query = declarer(false);
/** A request that does something for the person. */
export const action = declarer(true);
