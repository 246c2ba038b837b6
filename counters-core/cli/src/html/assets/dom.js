/** An element. A child that is a string becomes a text node, so no text is ever read as markup. */
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const button = (className, onclick, ...children) =>
  el("button", { type: "button", className, onclick }, ...children);

const grouped = (number) => number.toLocaleString("en-US");

const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** A test of whether a text has all words of `query`, in any case. Null if there are none. */
function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return null;
  return (text) => {
    const lower = text.toLowerCase();
    return words.every((word) => lower.includes(word));
  };
}

/** A titled card. Its `status` is the text beside the title. */
class Section {
  constructor(title) {
    this.title = title;
    this.status = el("span", { className: "status" });
    this.header = el("header", {}, el("h2", {}, title), this.status);
    this.element = el("section", { id: title.toLowerCase().replaceAll(" ", "-") }, this.header);
  }
}

