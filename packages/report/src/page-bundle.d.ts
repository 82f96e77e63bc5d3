/** The page's script and style sheet, which bundle.mjs builds from src/page. */
export declare const SCRIPT: string;
export declare const STYLE: string;
