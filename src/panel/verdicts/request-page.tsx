import type { JSX } from 'preact';
import type { PageProps } from '../page';
import { Empty } from '../parts/controls';
import { Detail } from './detail';

/** A waiting request's full report. Once it is answered, the same page shows what came of it. */
export function RequestPage({ argument, open }: PageProps<{ id: string }>): JSX.Element {
  if (!argument)
    return <Empty icon="bell" title="No request is open" text="Pick one under Waiting Requests, in the Belay view." />;
  return (
    <div class="sheet request">
      <Detail key={argument.id} id={argument.id} open={open} />
    </div>
  );
}
