/** How many rows a table and a group show at first, and how many more a request adds. */
const [TABLE_ROWS, GROUP_ROWS, MORE_ROWS] = [20, 8, 200];

const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

/** What a cell sorts by. Whole numbers come as strings, which a BigInt reads without loss. */
const valueOf = (cell) => (typeof cell?.value === "string" ? BigInt(cell.value) : cell?.value);

/** Every digit of a cell whose text is rounded. */
const unrounded = (cell) => (cell?.unit ? `${grouped(valueOf(cell))} ${cell.unit}` : "");

/** The rows of a list, with each group replaced by its own. */
const ungrouped = (list) => list.flatMap((row) => (row.group ? row.children.list : row));

const hasBar = (cell) => (cell?.bar ?? cell?.swing) !== undefined;

function picture({ bar, swing, columns }) {
  const box = (className, styles) =>
    el("span", { className }, styles.map((style) => el("i", { style })));
  if (columns) return box("columns", columns.map((h) => (h ? `height:max(${h}%,2px)` : "")));
  if (swing !== undefined) {
    return box(swing < 0 ? "bar down" : "bar up", [`width:${Math.abs(swing) * 50}%`]);
  }
  return bar !== undefined && box("bar", [`width:${bar * 100}%`]);
}

/** A sortable table of nested rows. Only those on show are in the document. */
class Table extends Section {
  constructor({ title, headings, rows }) {
    super(title);
    Object.assign(this, { headings, rows, order: null });
    /** Rows that the reader has opened or closed. */
    this.toggled = new Map();
    /** Per column, the longest text beside a number. With that much room, the numbers line up. */
    this.asides = headings.map((_, at) =>
      rows.list.reduce((most, row) => Math.max(most, row.cells[at]?.aside?.length ?? 0), 0),
    );
    /** Per column, whether it has bars. What has none then stands with the numbers before them. */
    this.barred = headings.map((_, at) => ungrouped(rows.list).some((row) => hasBar(row.cells[at])));
    this.heads = headings.map((heading, column) => {
      const className = this.barred[column - 1] ? "barless" : "";
      const sorter = button("", () => this.sortBy(column), heading);
      return el("th", { scope: "col", className }, sorter, this.aside(column - 1));
    });
    this.element.classList.toggle("half", headings.length < 4 && !rows.list.some((r) => r.children));
    this.body = el("tbody");
    const head = el("thead", {}, el("tr", {}, this.heads));
    const table = el("table", { ariaLabel: title }, head, this.body);
    this.element.append(el("div", { className: "scroller" }, table));
  }

  /** Keeps the rows that match, with all above and below them. Gives whether there are any. */
  search(matches) {
    this.kept = matches && new Set();
    /** The rows that have a match below them. */
    this.leads = new Set();
    const visit = (row, isUnderMatch) => {
      const words = [row.name, row.versus, row.help].join(" ");
      const isMatch = matches(words);
      const below = row.children?.list.filter((child) => visit(child, isUnderMatch || isMatch));
      if (below?.length) this.leads.add(row);
      if (isUnderMatch || isMatch || below?.length) this.kept.add(row);
      return isMatch || below?.length > 0;
    };
    if (matches) this.rows.list.forEach((row) => visit(row, false));

    const all = ungrouped(this.rows.list);
    const found = matches ? all.filter((row) => this.kept.has(row)).length : all.length;
    this.status.textContent = (matches ? `${grouped(found)} of ` : "") + grouped(all.length);
    this.restart();
    return !matches || this.kept.size > 0;
  }

  /** Sorts one way, then the other, and then not at all. Names start with A, numbers with most. */
  sortBy(column) {
    const first = column === 0 ? 1 : -1;
    const current = this.order?.column === column ? this.order.sign : 0;
    this.order = current === -first ? null : { column, sign: -current || first };
    for (const head of this.heads) head.ariaSort = null;
    if (this.order) this.heads[column].ariaSort = this.order.sign > 0 ? "ascending" : "descending";
    this.restart();
  }

  restart() {
    /** How many rows are on show, for the lists that the reader has asked more of. */
    this.lengths = new Map();
    this.draw();
  }

  arranged(list) {
    const isKept = (row) => !this.kept || this.kept.has(row);
    if (!this.order) return list.filter(isKept);
    const { column, sign } = this.order;
    const key = (row) => (column ? valueOf(row.cells[column - 1]) : row.name.toLowerCase());
    const text = (row) => row.cells[column - 1]?.text ?? "";
    const keyed = ungrouped(list).filter(isKept).map((row) => [key(row), row]);
    // Cells without a number come last either way.
    keyed.sort(([a, rowA], [b, rowB]) => {
      if (a !== undefined && b !== undefined) return sign * compare(a, b);
      return (a === undefined) - (b === undefined) || sign * compare(text(rowA), text(rowB));
    });
    return keyed.map(([, row]) => row);
  }

  /** Draws the body anew, and leaves the focus on the line where it was. */
  draw() {
    const focused = [...this.body.rows].findIndex((line) => line.contains(document.activeElement));
    const lines = document.createDocumentFragment();
    this.drawList(lines, this.rows, 0, TABLE_ROWS);
    this.body.replaceChildren(lines);
    this.body.rows[focused]?.querySelector("button")?.focus({ preventScroll: true });
  }

  drawList(lines, rows, depth, usual) {
    const list = this.arranged(rows.list);
    // A request for one or two more rows would take as much room as they do.
    const length = this.lengths.get(rows) ?? (list.length > usual + 2 ? usual : list.length);
    list.slice(0, length).forEach((row, at) => this.drawRow(lines, row, depth, at));
    const rest = list.length - length;
    if (rest > 0) {
      const extend = () => {
        this.lengths.set(rows, length + MORE_ROWS);
        this.draw();
      };
      const label = `Show ${rest > MORE_ROWS ? `${MORE_ROWS} of ` : ""}${grouped(rest)} more`;
      lines.append(this.remark(depth, button("more", extend, label)));
    }
    for (const remark of rows.remarks ?? []) lines.append(this.remark(depth, remark));
  }

  drawRow(lines, row, depth, position) {
    const facts = this.facts(row);
    const opens = row.children || facts.length > 0;
    const startsOpen = this.leads.has(row) || (row.group && position < TABLE_ROWS + 2);
    const isOpen = this.toggled.get(row) ?? startsOpen;
    const toggle = () => {
      this.toggled.set(row, !isOpen);
      this.draw();
    };
    const name = el("span", { className: "name" }, row.name, row.versus && [el("br"), row.versus]);
    const label = opens ? button("label", toggle) : el("span", { className: "label" });
    if (opens) label.ariaExpanded = String(Boolean(isOpen));
    label.append(name, row.tag ? el("span", { className: "tag" }, row.tag) : "");
    const help = el("span", { className: "help", title: row.help }, row.help);
    if (row.help && !isOpen) label.append(help);

    const cells = this.headings.slice(1).map((_, at) => {
      const cell = row.cells[at] ?? {};
      const text = cell.text && el("span", { className: "text" }, cell.text);
      const className = this.barred[at] && !hasBar(cell) ? "barless" : "";
      const properties = { className, title: unrounded(cell) };
      return el("td", properties, text, this.aside(at, cell.aside), picture(cell));
    });
    const head = el("th", { scope: "row", style: `--depth:${depth}` }, label);
    lines.append(el("tr", { className: row.group ? "group" : "" }, head, cells));
    if (!isOpen) return;
    if (facts.length > 0) lines.append(this.remark(depth + 1, facts.map((f) => el("p", {}, f))));
    if (row.children) {
      this.drawList(lines, row.children, depth + 1, row.group ? GROUP_ROWS : TABLE_ROWS);
    }
  }

  aside(at, text) {
    return this.asides[at] > 0 && el("small", { style: `min-width:${this.asides[at] + 2}ch` }, text);
  }

  /** What an open row says of itself. */
  facts(row) {
    if (row.group) return [];
    const exact = row.cells.map((cell, at) => {
      return cell.unit && `${this.headings[at + 1]} ${cell.text.match(/^[≥~]*/)}${unrounded(cell)}`;
    });
    const source = row.source && `Declared at ${row.source}`;
    return [row.help, [source, ...exact].filter(Boolean).join(" · ")].filter(Boolean);
  }

  remark(depth, content) {
    const cell = el("td", { colSpan: this.headings.length, style: `--depth:${depth}` }, content);
    return el("tr", { className: "remark" }, cell);
  }
}

