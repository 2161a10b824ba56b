// Makes the language packs: Simplified Chinese as cmd/translate printed it, and Traditional derived from that.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Converter, CustomConverter } from "opencc-js/cn2t";
import { CACHE_DIRECTORY } from "./bundle.js";

const convertToTaiwan = Converter({ from: "cn", to: "twp" });
/** Applied after OpenCC: Taiwan's quotation marks, and the terms of this field that its phrases lack or get wrong. */
const correctTerms = CustomConverter(Object.entries({
  "“": "「", "”": "」", 事務: "交易", 指令碼: "腳本", 分割槽: "分割", 釋出: "發布", 例項: "實例", 引數: "參數", 丟擲: "拋出", 全域性: "全域",
  真即時鍾: "真實時鐘", 對映: "對應", 永續性: "持久性", 復現: "重現", 隻: "只", 併為: "並為", "，併合": "，並合",
}));

/** Code spans stay as they are, since they name keys that exist in the lab. @param {string} text */
function convertText(text) {
  return text.split(/((?<!`)`[^`\n]+`(?!`))/).map((part, index) => (index % 2 === 1 ? part : correctTerms(convertToTaiwan(part)))).join("");
}

export function buildLanguagePacks() {
  const simplified = JSON.parse(readFileSync(join(CACHE_DIRECTORY, "zh-Hans.json"), "utf8"));
  const traditional = JSON.parse(JSON.stringify(simplified), (_, value) => (typeof value === "string" ? convertText(value) : value));
  return [simplified, { ...traditional, language: "zh-Hant" }].map((pack) => {
    const contents = JSON.stringify(pack);
    const name = `language-${pack.language}.${createHash("sha256").update(contents).digest("hex").slice(0, 12)}.json`;
    return { language: pack.language, name, contents };
  });
}
