#compdef perfsql
# Completes perfsql in zsh. The subcommands and options come from its help, and anything else is a file's name.

local program=${~words[1]} topic=sql line name value
local -a subcommands specifications match mbegin mend

for line in ${(f)"$($program --help 2>/dev/null)"}; do
  [[ $line == (#b)'  '([a-z]##)'  '' '#(*) ]] && subcommands+=("$match[1]:$match[2]")
done

if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  _describe subcommand subcommands || _files
  return
fi

if ((CURRENT > 2 && $subcommands[(I)${(b)words[2]}:*])); then
  topic=$words[2]
  shift words
  ((CURRENT--))
fi

if [[ $topic == help ]]; then
  subcommands+=('sql:run your own SQL')
  _describe topic subcommands
  return
fi

if (($words[(i)--] < CURRENT)); then
  ((CURRENT -= $words[(i)--]))
  shift $words[(i)--] words
  _normal
  return
fi

# An option's lines are joined, and then read as its names, its value and its description.
local help="$($program help $topic 2>/dev/null)"
for line in ${(f)${help//$'\n'"     "" "#/  }}; do
  [[ $line == (#b)'  '(-[-a-z]##(', '-[-a-z]##|))([ =][^ ]##|)' '#(*) ]] || continue
  local names=$match[1] argument=${match[3]#?} description=${match[4]//  / }
  case $argument in
    '') value= ;;
    *'|'*) value=":value:(${argument//|/ })" ;;
    FILE | SCRIPT) value=":$argument:_files" ;;
    DIR) value=":$argument:_files -/" ;;
    *) value=":$argument: " ;;
  esac
  for name in ${(s:, :)names}; do
    [[ $name == --* && -n $value ]] && name+='='
    specifications+=("${name}[$description]$value")
  done
done

_arguments $specifications '--help[explain the options]' '*:file:_files'
