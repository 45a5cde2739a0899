import 'uplot/dist/uPlot.min.css';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { CATEGORIES, type Category } from '../../core/category';
import { onOneLine, truncate } from '../../core/text';
import { DAY, MINUTE } from '../../core/time';
import type { TrustMark } from '../../core/arbiter/trust-mark';
import type { TrustChart } from '../endpoints';
import { Icon } from '../parts/controls';
import { CATEGORY_NAMES, fullTime } from '../parts/wording';
import { lookOfMark } from './marks';
import { pinsOf } from './pins';

const HEIGHT = 170;
const AXIS_WIDTH = 40;
const RIGHT_PADDING = 12;

interface Props {
  chart: TrustChart;
  category: Category;
  onPick: (mark: TrustMark) => void;
}

export function Chart({ chart, category, onPick }: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [themeChanges, setThemeChanges] = useState(0);
  const [pointed, setPointed] = useState<number>();

  useEffect(() => {
    const sizes = new ResizeObserver(([entry]) => requestAnimationFrame(() => setWidth(entry?.contentRect.width ?? 0)));
    if (holder.current) sizes.observe(holder.current);
    // A canvas cannot use theme variables, so it is drawn again when the editor changes them.
    const themes = new MutationObserver(() => setThemeChanges((count) => count + 1));
    themes.observe(document.documentElement, { attributeFilter: ['style'] });
    return () => {
      sizes.disconnect();
      themes.disconnect();
    };
  }, []);
  useLayoutEffect(() => {
    if (!holder.current || width === 0) return undefined;
    const plot = draw(holder.current, chart, category, width, setPointed);
    return () => plot.destroy();
  }, [chart, category, width, themeChanges]);

  const leftOf = (at: number): number =>
    AXIS_WIDTH + ((at - chart.from) / (chart.until - chart.from)) * (width - AXIS_WIDTH - RIGHT_PADDING);
  const line = chart.lines[category];
  const reading = line.findLast(({ at }) => at <= (pointed ?? chart.until))?.trust;
  const summary = `${CATEGORY_NAMES[category]}: trust went from ${line[0]?.trust.toFixed(2)} to ${line.at(-1)?.trust.toFixed(2)}`;
  return (
    <div class="chart">
      <div class="pins">
        {pinsOf(chart.marks, leftOf).map(({ marks: [mark, ...earlier], left }) => {
          const { label, icon, tone } = lookOfMark(mark);
          const more = earlier.length > 0 ? `, and ${earlier.length} more in the list below` : '';
          const name = `${label}, ${fullTime(mark.at)}${mark.action ? `: ${truncate(onOneLine(mark.action), 80)}` : ''}${more}`;
          return (
            <button
              key={mark.seq}
              class="icon-button"
              style={{ left: `${left}px` }}
              title={name}
              aria-label={name}
              onClick={() => onPick(mark)}
            >
              <Icon name={icon} tone={tone} />
              {earlier.length > 0 && <small>{earlier.length + 1}</small>}
            </button>
          );
        })}
      </div>
      <div ref={holder} role="img" aria-label={summary} style={{ height: `${HEIGHT}px` }} />
      <p class="legend quiet">
        <span>
          <i class="key current" /> {CATEGORY_NAMES[category]}: {reading?.toFixed(2) ?? 'no record'}{' '}
          {pointed === undefined ? 'now' : `on ${fullTime(pointed)}`}
        </span>
        <span>
          <i class="key" /> Other categories
        </span>
      </p>
    </div>
  );
}

function draw(
  holder: HTMLElement,
  { lines, marks, from, until }: TrustChart,
  category: Category,
  width: number,
  onPoint: (at: number | undefined) => void,
): uPlot {
  const style = getComputedStyle(holder);
  const colour = (name: string): string => style.getPropertyValue(name);
  const order = [...CATEGORIES.filter((other) => other !== category), category];
  const times = [...new Set(order.flatMap((name) => lines[name].map(({ at }) => at)))].sort((a, b) => a - b);
  const valuesOf = (name: Category): (number | null)[] => {
    const known = new Map(lines[name].map(({ at, trust }) => [at, trust]));
    let last: number | null = null;
    return times.map((at) => (last = known.get(at) ?? last));
  };
  // Trust mostly moves in its upper half, where a step would be lost on the full scale.
  const floor = order.every((name) => lines[name].every(({ trust }) => trust > 0.5)) ? 0.5 : 0;
  const axis: uPlot.Axis = {
    stroke: colour('--quiet'),
    font: `11px ${style.fontFamily}`,
    ticks: { show: false },
    gap: 8,
  };
  const drawMarks = (plot: uPlot): void => {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.strokeStyle = colour('--quiet');
    ctx.globalAlpha = 0.5;
    ctx.lineWidth = devicePixelRatio;
    ctx.setLineDash([2 * devicePixelRatio, 3 * devicePixelRatio]);
    ctx.beginPath();
    for (const x of new Set(marks.map(({ at }) => Math.round(plot.valToPos(at, 'x', true)) + 0.5))) {
      ctx.moveTo(x, 0);
      ctx.lineTo(x, bbox.top + bbox.height);
    }
    ctx.stroke();
    ctx.restore();
  };
  const options: uPlot.Options = {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [8, RIGHT_PADDING, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: { x: { range: [from, until] }, y: { range: [floor, 1] } },
    axes: [
      {
        ...axis,
        size: 30,
        space: 100,
        grid: { show: false },
        values: (_, ticks, _axis, _space, step) => tickLabels(ticks, step, until - from),
      },
      {
        ...axis,
        size: AXIS_WIDTH,
        splits: [0, 1, 2, 3, 4, 5].map((step) => floor + ((1 - floor) * step) / 5),
        values: (_, ticks) => ticks.map((tick) => tick.toFixed(1)),
        grid: { stroke: '#8883', width: 1 },
      },
    ],
    series: [
      {},
      ...order.map((name) => ({
        stroke: name === category ? colour('--vscode-charts-blue') : '#8889',
        width: name === category ? 2 : 1,
        paths: uPlot.paths.stepped?.({ align: 1 }),
        points: { show: false },
      })),
    ],
    hooks: {
      drawAxes: [drawMarks],
      setCursor: [
        (plot) => onPoint((plot.cursor.left ?? -1) < 0 ? undefined : plot.posToVal(plot.cursor.left ?? 0, 'x')),
      ],
    },
  };
  return new uPlot(options, [times, ...order.map(valuesOf)], holder);
}

function tickLabels(ticks: number[], step: number, span: number): string[] {
  const format = new Intl.DateTimeFormat(undefined, {
    ...(span > DAY && (step < DAY ? { weekday: 'short' } : { month: 'short', day: 'numeric' })),
    ...(step < DAY && { hour: 'numeric', minute: '2-digit' }),
    ...(step < MINUTE && { second: '2-digit' }),
  });
  return ticks.map((at) => format.format(at));
}
