select
    {{ plain_code('listed.alias') }} as alias,
    {{ plain_code('gateways.unlocode') }} as unlocode
from {{ ref('ocean_gateways') }} as gateways,
    regexp_split_to_table(trim(gateways.aliases), '\s+') as listed (alias)
