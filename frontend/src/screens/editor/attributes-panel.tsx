/** The sidebar's panel of attributes: the selected fish's values, or those for new fish, and the filter. */
import { type Attribute, offeredValues, parseValue, valueText } from "../../attributes/attributes";
import { TextField } from "../../ui/field";
import { attributeFieldId, shortcutName } from "./describing";
import type { Editor, PanelProps } from "./editor";

function AttributeControl({ editor, attribute, id }: { editor: Editor; attribute: Attribute; id: string }) {
  const { describing } = editor;
  const [value, set] = [describing.valueOf(attribute), describing.setterOf(attribute)];
  const [text, disabled] = [valueText(value, attribute), !describing.canSet(attribute)];
  const offered = offeredValues(attribute);
  if (!offered.length) {
    const take = (typed: string) => {
      const parsed = parseValue(attribute, typed);
      if (parsed === undefined) editor.say(`${attribute.name} is a number, such as 12 or 12.5.`);
      else if (typed !== text) set(parsed);
    };
    return (
      <TextField
        id={id}
        value={text}
        placeholder={attribute.shortcut ? shortcutName(attribute.shortcut) : ""}
        inputMode={attribute.kind === "number" ? "decimal" : "text"}
        disabled={disabled}
        onFocus={() => editor.player.pause()}
        onEnter={take}
      />
    );
  }
  const isOffered = offered.some((each) => valueText(each, attribute) === text);
  const values = [null, ...offered, ...(isOffered || value === null ? [] : [value])];
  const digitOf = (each: unknown) =>
    each === true ? attribute.shortcut : attribute.choices.find((choice) => choice.value === each)?.shortcut;
  return (
    <select
      id={id}
      value={text}
      disabled={disabled}
      onFocus={() => editor.player.pause()}
      onChange={({ currentTarget }) => set(values[currentTarget.selectedIndex] ?? null)}
    >
      {values.map((each) => {
        const [words, digit] = [valueText(each, attribute), digitOf(each)];
        return (
          <option key={words} value={words}>
            {words || "–"}
            {digit && ` (${shortcutName(digit)})`}
          </option>
        );
      })}
    </select>
  );
}

export function AttributesPanel({ editor }: PanelProps) {
  const { describing } = editor;
  const { attributes, filters, filter } = describing;
  return (
    <div class="editor-attributes">
      <select
        aria-label="Filter the fish by attribute"
        data-active={filter !== null}
        value={filter ? filters.indexOf(filter) : -1}
        onChange={({ currentTarget }) => describing.setFilter(filters[Number(currentTarget.value)] ?? null)}
      >
        <option value={-1}>Show all fish</option>
        {filters.map(({ label }, i) => (
          <option key={i} value={i}>
            Only {label}
          </option>
        ))}
      </select>
      <div>
        {attributes.flatMap((attribute, position) => {
          const id = attributeFieldId(position);
          return [
            <label key={`${id} name`} for={id} title={attribute.name}>
              {attribute.name}
            </label>,
            <AttributeControl key={id} id={id} editor={editor} attribute={attribute} />,
          ];
        })}
      </div>
    </div>
  );
}
