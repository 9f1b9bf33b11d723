/**
 * The core builtins, which win over a script's function of the same name. The rest give way to one, so that
 * a script with its own `log` or `copy` means the same however many builtins there are.
 */
export const RESERVED: ReadonlySet<string> = new Set(
  `abs after all any append_file args basename before ceil chars concat contains count cwd data_encode data_parse
  date_format date_parse deep_eq delete dirname drop ends_with env eprintf exists exit extname fields filter flat
  floor fmt glob group_by has_key index_of is_dir is_empty is_file is_number join json_encode json_parse keys
  lastpos left len length lines load_data lower lpad ls ltrim map max max_by merge min min_by mkdir now_iso
  path_join pop pos pow printf push raise random range re_find re_match re_replace re_split read_file read_lines
  reduce remove repeat replace reverse right round rpad rtrim run run_argv run_rc shift sleep slice sort sort_by
  split sqrt starts_with strip substr sum_by take template time to_number to_string trim trunc type unique
  unique_by upper values word words write_file zip`.split(/\s+/),
);
