"""Measuring every line of text in a page as the browser draws it, in HTML and in SVG, with whatever fonts there are."""

WIDTHS = (390, 768, 1280)
SMALLEST_TEXT = 11

_MEASURE = """smallest => {
    const faults = [], lines = [], root = document.documentElement;
    if (root.scrollWidth > root.clientWidth) faults.push(`the page scrolls sideways, to ${root.scrollWidth} px`);
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = document.createRange();
    for (let node; node = walker.nextNode();) {
        const element = node.parentElement, text = JSON.stringify(node.data.trim().slice(0, 60));
        if (!node.data.trim() || !element.checkVisibility({visibilityProperty: true})) continue;
        const svg = element.closest("svg"), matrix = svg && element.getScreenCTM();
        range.selectNodeContents(node);
        const boxes = (svg ? [element.getBoundingClientRect()] : [...range.getClientRects()]).filter(box => box.width);
        // Chromium gives a size to the text of a drawing that is not displayed, but no box.
        if (!boxes.length) continue;
        const name = svg ? `${text} in #${svg.closest("[id]")?.id}` : text;
        const size = parseFloat(getComputedStyle(element).fontSize) * (svg ? Math.hypot(matrix.a, matrix.b) : 1);
        if (size < smallest) faults.push(`${name} is ${size.toFixed(1)} px`);
        for (const box of boxes) {
            // What is in sight of the box. Text that can be scrolled to is not clipped, but cannot overlap for now.
            let {left, right, top, bottom} = box, scrollsX = false, scrollsY = false;
            for (let outer = element; outer && outer !== document.body; outer = outer.parentElement) {
                const {overflowX, overflowY} = getComputedStyle(outer), isCell = outer.matches("td, th");
                if (overflowX === "visible" && overflowY === "visible" && !isCell) continue;
                const frame = outer.getBoundingClientRect();
                scrollsX ||= /auto|scroll/.test(overflowX);
                scrollsY ||= /auto|scroll/.test(overflowY);
                if (!scrollsX && (left < frame.left - 1 || right > frame.right + 1)
                    || !scrollsY && (top < frame.top - 1 || bottom > frame.bottom + 1))
                    faults.push(`${name} is clipped`);
                [left, right] = [Math.max(left, frame.left), Math.min(right, frame.right)];
                [top, bottom] = [Math.max(top, frame.top), Math.min(bottom, frame.bottom)];
            }
            if (right <= left || bottom <= top) continue;
            if (left < -1 || right > root.clientWidth + 1) faults.push(`${name} is off the page`);
            lines.push({node, name, left, right, top, bottom, slack: svg ? 1 : size / 4});
        }
    }
    lines.sort((a, b) => a.top - b.top);
    lines.forEach((a, i) => {
        // The box of a line of HTML is taller than its letters, by an amount that depends on the font.
        for (let j = i + 1, b; (b = lines[j]) && b.top < a.bottom - a.slack; j++)
            if (a.node !== b.node && Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1)
                faults.push(`${a.name} overlaps ${b.name}`);
    });
    return [...new Set(faults)];
}"""


def faults(page):
    """Text that is too small, clipped or overlapping in a Playwright page as it stands, and any sideways scrolling."""
    return page.evaluate(_MEASURE, SMALLEST_TEXT)


def unfold(page):
    page.eval_on_selector_all("details", "all => all.forEach(part => part.open = true)")


def faults_at_each_width(page):
    """The faults on a phone, a tablet and a laptop, with every section unfolded."""
    unfold(page)
    found = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        found += [f"at {width} px, {fault}" for fault in faults(page)]
    return found
