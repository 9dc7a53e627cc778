# Words that point to a domain. Model-written. `word*` matches any ending and `*word` any start;
# an underscore joins a phrase, which outranks its own words.
#   decides: makes a subject this domain's, whatever it is applied to ("Medical Law")
#   steers:  a modifier that outweighs a topic ("Business Communication")
#   names:   a field or topic of the domain
#   hints:   a general word that leans this way
STEM:
  decides: >-
    engineering mathematic* math maths physics *physics chemistry *chemistry calculus algebra*
    programming machine_learning deep_learning computer_science data_science
  steers: >-
    computer computational software digital_systems
  names: >-
    biolog* *biology biotech* bioinformatic* bioengineer* biomaterial* biodiversity biogeograph*
    bioprocess* biosensor* biomolec* genetic* genom* *omics gene genes dna rna protein* enzym*
    molecul* cell cells cellular organism* microb* evolution* ecolog* ecosystem* botan* zoolog*
    plant plants animal* entomolog* ornitholog* ichthyolog* herpetolog* mammalog* mycolog* paleo*
    taxonom* phylogen* etholog* wildlife geolog* geoscien* geomorph* geodes* geospatial gis
    geographic_information remote_sensing cartograph* physical_geography hydrolog* hydrogeolog*
    meteorolog* climat* atmospher* weather oceanograph* ocean* marine seismolog* volcan* mineral*
    petrolog* sediment* stratigraph* tectonic* glaci* soil* earth astronom* astro* cosmolog* planet*
    stellar galax* space spacecraft orbital satellite* aero* avionic* propulsion rocket* quantum
    relativity mechanics *mechanics thermo* electro* electric* magnet* optic* photon* laser*
    acoustic* plasma nuclear particle* atomic fluid* heat wave* statics condensed_matter solid_state
    chemical organic inorganic polymer* cataly* spectro* chromatograph* crystal* kinetics reaction*
    synthesis stoichiometr* nano* metallurg* materials composite* corrosion geometr* topolog*
    trigonometr* arithmetic precalculus equation* differential combinatori* graph_theory
    number_theory set_theory group_theory category_theory measure_theory real_analysis
    complex_analysis functional_analysis numerical fourier probabilit* statistic* stochastic
    bayesian regression multivariate time_series optimization operations_research linear nonlinear
    discrete matrix comput* algorithm* hardware database* sql data_structures data_mining big_data
    data_visualization data_analysis data_management data_warehousing operating_system* compiler*
    cyber* crypto* cloud web internet network_security information_security information_technology
    information_systems information_theory information_retrieval networking wireless
    telecommunication* blockchain devops java python javascript linux artificial_intelligence ai
    neural_network* reinforcement_learning supervised_learning unsupervised_learning
    natural_language_processing computer_vision pattern_recognition image_processing signal*
    human_computer virtual_reality augmented_reality game_development app mobile robot* automat*
    mechatronic* circuit* semiconductor* microprocessor* microcontroller* microelectronic* vlsi
    embedded sensor* control_systems control_theory power_systems antenna* instrumentation cad
    mechanical structural civil_engineering geotechnical hydraulic* concrete steel surveying
    manufacturing machine* machining welding vibration* vehicle* automotive combustion petroleum
    mining renewable solar wind energy hvac agricultur* agronom* agro* horticultur* crop* forest*
    fisher* aquacultur* livestock pest irrigation food_science food_processing food_technology
    pollution wastewater waste_management water conservation environmental_science finite_element
    limnolog* tribolog* rheolog* experimental_design design_of_experiments bridge* highway*
    pavement* tunnel* traffic logic_design digital_logic hacking penetration_testing malware
    firewall* unit_operations reactor* separation* mass_transfer transport_phenomena process_control
    integral* vector* tensor* manifold* lie_groups galois ring_theory field_theory knot* fractal*
    chaos markov monte_carlo sampling inference approximation proof* theorem* automata
    formal_languages complexity object_oriented functional_programming frontend backend full_stack
    user_interface user_experience version_control virtualization server* protocol* routing gpu fpga
    radar microwave* fiber* modulation transistor* battery batteries fuel* turbine* engine engines
    motor* power grid* superconduct* radiation radioact* isotop* spectrometr* metaboli*
    photosynthesis bacteri* fung* insect* vertebrate* invertebrate* mammal* bird* fish algae coral*
    habitat* species biosphere biome* embryo* stem_cell* tissue* membrane* ferment* bioreactor*
    crispr breeding dairy poultry seed* weed* viticultur* silvicultur* geochron* fossil* rock*
    groundwater watershed* coastal polar ore drilling reservoir* earthquake* hazard* telescope*
    exoplanet* gravit* black_hole* celestial string_theory kinematic* elasticity fracture fatigue
    alloy* thin_film* surface* colloid* biomechanic* biomimetic* ergonomic* reliability metrolog*
    drone* autonomous lca recycling
  hints: >-
    science sciences scientific technolog* environment* sustainab* data digital system* network*
    model* simulation* laboratory quantitative dynamics distributed parallel construction
    transportation natural analysis experiment* measurement* process* methods applied
    architecture_and_organization
health:
  decides: >-
    medicine nursing surgery pharmac* *pharmacology epidemiolog* biostatistic* health_informatics
    public_health dentistry psychiatr* veterinary physical_therapy occupational_therapy
    radiation_therapy speech_therapy speech_language medical_physics medicinal_chemistry
    clinical_chemistry
  steers: >-
    health healthcare clinical medical patient* hospital dental
  names: >-
    health* *health medic* biomedical clinic* hospitals nurse* surgical disease* disorder* diagnos*
    therap* *therapy treatment* drug* toxicolog* vaccin* infect* anatom* *anatomy physiolog*
    *physiology patholog* *pathology histolog* embryolog* immun* virolog* parasitolog* neurolog*
    neuroscien* neuroimag* cardi* oncolog* cancer dermatolog* endocrin* gastro* hemat* nephro*
    urolog* pulmon* respirat* rheumat* pediatric* paediatric* geriatric* gerontolog* obstetric*
    gynec* midwif* neonat* maternal ophthalm* optometr* ocular audiolog* oral orthodont* periodont*
    endodont* prosth* orthop* anesthe* radiolog* radiograph* sonograph* ultrasound nutrition* diet*
    kinesiolog* exercise fitness rehabilitation physiotherap* chiropract* acupunct* palliative
    hospice care first_aid paramedic* wellness hygiene addiction* substance_abuse injur*
    musculoskeletal pain wound sports_science food_safety occupational_safety motor_control
    athletic_training strength_and_conditioning phlebotom* otolaryng* hepatolog* podiatr* osteopath*
    homeopath* naturopath* herbal dosage dosing prescri* therapeutic* chemotherap* radiotherap* mri
    ecg transfusion* transplant* dialysis diabet* obesity hiv aids pandemic* outbreak* sanitation
    reproductive pregnan* childbirth lactation breastfeeding dementia stroke sleep vision hearing
    swallowing aphasia gait massage orthotic* triage resuscitation life_support ambulance
    intensive_care telehealth telemedicine symptom* illness* chronic acute neuro* psychotherap*
    psychopatholog* eating_disorder* autopsy
  hints: >-
    mental aging body brain trauma emergency safety counseling counselling
business:
  decides: >-
    marketing accounting finance entrepreneur* auditing
  steers: >-
    business* corporate consumer* customer* managerial financial
  names: >-
    manage* fintech commerc* ecommerce bank* invest* portfolio* derivatives securities_analysis
    equity valuation capital credit insurance actuarial tax taxation audit bookkeeping budget* cost
    payroll advertis* brand* sales selling retail* merchandis* pricing market markets
    market_research public_relations seo search_engine_optimization human_resource* hr recruit*
    talent compensation employee* workforce workplace labor_relations organizational_behavior
    organizational organisational leadership negotiation* strateg* startup* venture* mergers
    enterprise* franchis* supply_chain* logistic* procurement purchasing inventory operations
    six_sigma lean quality_control quality_assurance real_estate hospitality hotel* tourism
    restaurant* event events grant* fundrais* nonprofit* non_profit philanthrop* consulting
    fixed_income securities stock* hedge* asset* wealth treasury lending mortgage* underwriting
    revenue* profit* earnings ledger* financing forecasting outsourcing sourcing vendor* supplier*
    warehous* distribution_channel* shipping freight export* wholesale promotion* copywriting
    influencer* loyalty sponsorship* stakeholder* shareholder* executive* onboarding benefits
    performance_appraisal industrial_relations collective_bargaining competitive commercialization
    incubat* crowdfunding donor* lodging resort* travel catering erp crm scrum bonds supervision
    imports
  hints: >-
    risk innovation project* product* trade planning administration industr* service* decision*
    professional career* analytics team* quality agile
education:
  decides: >-
    education* pedagog* teaching curricul* instructional teacher* didactic* tesol andragog*
  steers: >-
    school* classroom* student*
  names: >-
    classroom_management instruction lesson* tutor* literacy learner* e_learning elearning
    learning_theor* learning_disabilit* learning_sciences learning_environment* online_learning
    distance_learning blended_learning adult_learning learning_management cognitive_development
    child_development adolescent_development early_childhood childhood assessment_and_evaluation
    special_needs gifted montessori academic_advising study_skills reading_intervention
    reading_instruction phonics numeracy kindergarten preschool elementary_methods secondary_methods
    practicum grading rubric* syllabus homework lifelong_learning experiential_learning
    cooperative_learning problem_based project_based inquiry_based learning_design
    learning_analytics learning_technolog* learning_strateg* formative summative test_development
    language_testing esl efl remedial college campus universit* vocational apprentice* scaffolding
  hints: >-
    learning assessment* evaluation training testing academic inclusive coaching mentoring
humanities:
  decides: >-
    history histor* philosoph* literature* ethic* bioethic* theolog* religio*
  names: >-
    literary poetry poetic* novel* fiction nonfiction prose shakespear* rhetoric* writing narrative*
    mytholog* folklore classics ancient medieval renaissance civilization* antiquity empire*
    revolution* colonial* enlightenment linguistic* *linguistics language* grammar syntax semantic*
    pragmatic* phonetic* phonolog* lexico* philolog* etymolog* translation interpreting discourse
    semiotic* english spanish french german chinese japanese korean latin greek arabic russian
    italian hebrew sanskrit metaphysic* epistemolog* ontolog* logic existential* phenomenolog*
    hermeneutic* moral* critical_theory critical_thinking humanit* biblic* bible christian* islam*
    buddhis* hindu* judaism jewish confucian* scripture* spiritual* church archiv* paleograph*
    epigraph* manuscript* heritage cultural_studies modernis* postmodern* romanticism postcolonial*
    decolonial* poststructural* structuralis* deconstruction* war wars century centuries era dynast*
    imperial* ottoman byzantin* roman rome greece egypt* mesopotamia* viking* feudal* crusade*
    reformation holocaust slavery victorian baroque testament gospel* quran* torah talmud* sufi*
    tao* daois* mystic* liturg* pastoral ministry homiletic* apologetic* plato* aristot* kant*
    hegel* nietzsche* stoic* utilitarian* idealis* rationalis* empiricis* virtue* free_will
    reasoning argumentation poem* poet poets epic* tragedy short_story essay* memoir* biograph*
    author* chaucer milton dante homer stylistic* dialect* bilingual* multilingual* vocabulary
    morphosyntax conversation portuguese hindi persian turkish public_speaking speech
  hints: >-
    cultur* thought reading classical criticism world text* mind
social sciences:
  decides: >-
    sociolog* anthropolog* psycholog* economic* *economics econometric* political_science
  names: >-
    social society societies socio* *psychology psychometr* psychoanaly* cognit* behavior*
    behaviour* personality emotion* motivation perception developmental human_development lifespan
    econom* monetary fiscal game_theory international_trade public_finance politic* government*
    governance democra* election* voting policy policies public_administration
    international_relations international_development international_security
    international_organizations national_security diplomac* geopolitic* foreign peace conflict
    terroris* globalization geograph* demograph* population* migration urban* rural regional
    communit* famil* gender women* feminis* race racial ethnic* ethno* indigenous inequalit* poverty
    welfare kinship archaeolog* archeolog* criminolog* crime policing corrections penolog*
    victimolog* communication* journalis* media news broadcast* public_opinion survey librar*
    qualitative delinquen* devian* juvenile* gang* violence prison* recidivis* socializ*
    stratification class_and* caste* marriage* parenting youth adolescen* attachment attitude*
    prejudice persuasion intergroup interpersonal intercultural group_dynamics memory
    intelligence_studies consciousness sexualit* lgbt* queer disability_studies refugee* immigra*
    diaspora* citizenship nationalis* ideolog* parliament* congress* presiden* federalis* bureaucra*
    civic* civil_society activis* humanitarian* ngo* united_nations european_union security_studies
    peacebuilding development_studies unemployment inflation labor_market* labour*
    industrial_organization housing land_use cities city neighborhood* settlement* census fieldwork
    interview* excavation* primat* reporting press propaganda
  hints: >-
    public global international human identity diversity research_methods development studies
    relations
law:
  decides: >-
    law laws legal jurisprudence litigation
  names: >-
    constitution* tort torts contracts court* judici* justice criminal civil_procedure evidence
    trial* legislat* statut* regulation* regulatory compliance intellectual_property patent*
    copyright* trademark* human_rights civil_rights arbitration mediation dispute* antitrust
    bankruptcy wills trusts paralegal* advocacy liability treaty treaties forensic*
    secured_transactions negotiable_instruments commercial_paper remedies equity_and_trusts estates
    probate conveyanc* appellate pleading* jurisdiction* judge* jury juries lawyer* attorney*
    prosecut* sentencing plea* due_process habeas precedent* case_law contract_drafting licensing
    data_protection admiralty maritime_law professional_responsibility tribunal* crimes negligence
    defamation insolvency
  hints: >-
    rights contract property privacy procedure*
arts:
  decides: >-
    art arts music* *musicology art_history history_of_art music_history film_history
    theatre_history theater_history dance theatre theater painting sculpture photograph*
    creative_writing
  names: >-
    artist* drawing illustrat* printmaking ceramic* pottery calligraph* craft* textile* jewel*
    fashion costume* apparel graphic graphic_design typograph* visual interior architectur*
    landscape_architecture landscape_design industrial_design product_design game_design color
    colour film* cinema* screenwriting playwriting animation* video television documentary acting
    directing drama* stage* scenic lighting improvis* choreograph* ballet opera jazz vocal voice
    choral orchestra* conducting piano guitar harmony counterpoint songwriting ear_training sound
    audio museum* curat* galler* exhibition* studio aesthetic* storytelling comics sketch*
    watercolor* portrait* collage mural* lithograph* engraving etching weaving embroider* glass*
    metalsmith* furniture layout lettering logo* motion_graphics visual_effects storyboard*
    sound_design set_design puppet* mime playwright* dramaturg* audition* musical* choir ensemble*
    recital* instrumental percussion violin strings brass woodwind* keyboard rhythm melod* solfege
    sight_reading arranging scoring recording mixing hip_hop tap_dance performance_art installation*
    patternmaking draping sewing styling singing
  hints: >-
    design* creativ* composition perform* production editing
other:
  names: >-
    culinary cook* baking pastry cuisine gastronom* wine barista cosmetolog* beauty hair* carpentry
    plumbing woodwork* military firefight* fire aviation pilot* flight navigation seamanship sport
    sports athletic* recreation* leisure outdoor martial_arts culinary_arts yoga gardening hobb*
    time_management personal_development beverage* bartending mixolog* butcher* confection* menu*
    kitchen* camping survival scuba
