// A map of cases on a 2D canvas. Without a GPU, plotly takes over a second to draw three maps of 4,000 points.
const EDGE_PX = 12, NEAR_PX = 8, LEAST_LASSO_PX = 10;
const ring = (corners, turn, inner = 1) => Array.from({ length: corners }, (_, corner) => {
    const [angle, radius] = [turn + 2 * Math.PI * corner / corners, corner % 2 ? inner : 1];
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
});
const SHAPES = {
    "circle": ring(10, 0), "square": ring(4, Math.PI / 4), "diamond": ring(4, 0), "star": ring(10, 0, 0.45),
    "triangle-up": ring(3, 0), "triangle-down": ring(3, Math.PI), "cross": ring(8, 0, 0.4), "x": ring(8, Math.PI / 4, 0.4),
};

function mark(pen, x, y, { symbol, size, colour }) {
    pen.beginPath();
    for (const [across, down] of SHAPES[symbol.replace("-open", "")]) pen.lineTo(x + across * size / 2, y + down * size / 2);
    pen.closePath();
    pen.fillStyle = colour;
    pen.strokeStyle = symbol === "star" ? "black" : colour;
    if (!symbol.endsWith("-open")) pen.fill();
    if (symbol.endsWith("-open") || symbol === "star") pen.stroke();
}

function penOf(canvas, width, height) {
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d", { willReadFrequently: true });  // It keeps the canvas off a slow or emulated GPU.
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
}

function legendEntry(group, redraw) {
    const [entry, icon] = [document.createElement("button"), document.createElement("canvas")];
    mark(penOf(icon, 12, 12), 6, 6, { ...group.key, size: 11 });
    entry.append(icon, group.name);
    entry.onclick = () => {
        entry.ariaPressed = group.hidden = !group.hidden;
        redraw();
    };
    return entry;
}

export default function ({ data, parentElement, setTriggerValue }) {
    const [legend, canvas, lasso, tip] = [".legend", ".points", "polygon", ".tip"].map(part => parentElement.querySelector(part));
    const groups = JSON.parse(data), all = groups.flatMap(group => group.points);
    const whole = ["x", "y"].map(axis => [Math.min, Math.max].map(end => end(...all.map(point => point[axis]))));
    let ends = whole, shown = [], path = null;

    const sides = () => [canvas.clientWidth, canvas.clientHeight].map(side => side - 2 * EDGE_PX);
    function draw() {
        const pen = penOf(canvas, canvas.clientWidth, canvas.clientHeight), [width, height] = sides();
        const share = (value, [low, high]) => high > low ? (value - low) / (high - low) : 0.5;
        shown = groups.flatMap(group => group.hidden ? [] : group.points);
        pen.globalAlpha = 0.8;
        for (const point of shown) {
            point.at = [EDGE_PX + width * share(point.x, ends[0]), EDGE_PX + height * (1 - share(point.y, ends[1]))];
            mark(pen, ...point.at, point);
        }
    }
    const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);
    const place = event => [event.offsetX, event.offsetY];
    const nearest = at => shown.filter(point => apart(point.at, at) <= NEAR_PX).sort((a, b) => apart(a.at, at) - apart(b.at, at))[0];

    canvas.onpointerdown = event => {
        if (event.button) return;
        canvas.setPointerCapture(event.pointerId);
        path = [place(event)];
    };
    canvas.onpointermove = event => {
        path?.push(place(event));
        lasso.setAttribute("points", path ?? "");
        const point = path ? null : nearest(place(event));
        tip.textContent = point?.text ?? "";
        canvas.style.cursor = point ? "pointer" : "";
    };
    canvas.onpointerleave = () => { tip.textContent = ""; };
    canvas.onpointerup = () => {
        if (!path) return;
        const isLasso = path.some(at => apart(at, path[0]) >= LEAST_LASSO_PX), outline = new Path2D(`M${path}Z`);
        const inside = point => canvas.getContext("2d").isPointInPath(outline, ...point.at.map(px => px * devicePixelRatio));
        const rows = (isLasso ? shown.filter(inside) : [nearest(path[0])]).flatMap(point => point?.row ?? []);
        if (isLasso || rows.length) setTriggerValue("picked", { rows, lasso: isLasso });
        lasso.setAttribute("points", "");
        path = null;
    };
    canvas.onwheel = event => {
        if (!event.ctrlKey) return;
        event.preventDefault();
        const [width, height] = sides(), factor = event.deltaY > 0 ? 1.25 : 0.8;
        const shares = [(event.offsetX - EDGE_PX) / width, 1 - (event.offsetY - EDGE_PX) / height];
        ends = ends.map(([low, high], axis) => {
            const fixed = low + shares[axis] * (high - low);
            return [low, high].map(end => fixed + factor * (end - fixed));
        });
        if (ends[0][1] - ends[0][0] >= whole[0][1] - whole[0][0]) ends = whole;
        draw();
    };
    legend.replaceChildren(...groups.filter(group => group.name).map(group => legendEntry(group, draw)));
    const watcher = new ResizeObserver(draw);
    watcher.observe(canvas);
    return () => watcher.disconnect();
}
